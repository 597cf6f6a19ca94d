import Foundation
import Testing
import Understudy

#if MAIN_ACTOR
  @MainActor
#endif
@Suite struct CoreTests {
  @Test func synchronousTimeline() {
    let timeline = Timeline(start: Date(timeIntervalSince1970: 0))
    var fired = 0
    timeline.schedule(after: .seconds(1)) { fired += 1 }
    timeline.schedule(after: .seconds(1)) { fired += 1 }.cancel()
    timeline.advance(by: .seconds(5))
    #expect(fired == 1)
    #expect(timeline.now.timeIntervalSince1970 == 5 && timeline.elapsed == .seconds(5))
    #expect(timeline.transcript.description == "1 s  event     scheduled work")
  }

  final class Model {
    func load(on clock: some Clock<Duration>) async throws -> Int {
      try await clock.sleep(for: .seconds(60))
      return 7
    }
  }

  @Test func awaitedTimeline() async throws {
    let timeline = Timeline()
    let clock: some Clock<Duration> = timeline.clock
    await timeline.advance(by: .seconds(5))
    await timeline.settle()
    await timeline.runUntilIdle()
    let value = try await timeline.run { try await Model().load(on: clock) }
    #expect(value == 7 && timeline.elapsed == .seconds(65))
  }

  @Test func methodStub() {
    let login = MethodStub<String, Bool>(returning: false)
    login.returns(true)
    login.returns(inOrder: [false, true])
    login.answers { $0 == "ada" }
    #expect(login("ada"))
    #expect(login.calls == ["ada"])
  }

  @Test func exploration() async {
    var times: Set<Duration> = []
    await Timeline.explore(runs: 5) { timeline in
      let network = MockNetwork(timeline: timeline)
      network.stub(.get, "https://example.com/search").json(["a"])
        .delay(.milliseconds(10) ... .seconds(2))
      _ = try await network.session.data(from: #require(URL(string: "https://example.com/search")))
      times.insert(timeline.elapsed)
    }
    #expect(times.count > 1)
  }
}
