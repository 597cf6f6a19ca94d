import Testing
import Understudy

@Suite struct ExploringExampleTests {
  @Test func exploringDelays() async {
    await Timeline.explore(runs: 20) { timeline in
      let network = MockNetwork(timeline: timeline)
      network.stub(.get, "https://api.example.com/weather").text("sunny")
        .delay(.milliseconds(10) ... .seconds(2))
      let text = try await forecast(from: network.session, clock: timeline.clock)
      #expect(text == "sunny")
    }
  }

  @Test func drawingFromTheSeed() async {
    await Timeline.explore(seed: 42) { timeline in
      let items = timeline.random(in: 0...20, label: "items in the cart")
      let isOffline = timeline.chance(0.2, label: "starts offline")
      timeline.note("\(items) items, offline: \(isOffline)")
      #expect((0...20).contains(items))
    }
  }
}
