import Foundation
import Testing
import Understudy

/// 400 tests of all four kinds, with the default limits and every way of waiting.
@Suite struct Innocents {
  private static let all = 0..<80

  let timeline = Timeline()

  @MainActor @Test(arguments: all) func notifications(_: Int) async throws {
    let center = MockNotificationCenter(timeline: timeline)
    let recorder = NotificationRecorder(.init("saved"), on: center)
    Task.detached { center.post(name: .init("saved"), object: nil) }
    try await recorder.nextPost()
    center.post(name: .init("saved"), after: .seconds(5))
    await timeline.advance(by: .seconds(5))
    #expect(recorder.received.count == 2)
  }

  @Test(arguments: all) func timers(_: Int) async throws {
    let sleeper = Task { [timeline] in try await timeline.clock.sleep(for: .seconds(60)) }
    await MainActor.run { [timeline] in _ = timeline.timerScheduler.schedule(after: .seconds(1)) {}
    }
    await timeline.advance(by: .seconds(60))
    try await sleeper.value
    timeline.expectNothingScheduled()
  }

  @Test(arguments: all) func location(_: Int) async throws {
    let fetcher = MockLocationFetcher(timeline: timeline)
    fetcher.move(to: Coordinate(latitude: 1, longitude: 2))
    #expect(try await fetcher.currentLocation().coordinate.latitude == 1)
    fetcher.delayFirstFix(by: .seconds(2))
    _ = try await timeline.run { try await fetcher.currentLocation() }
    #expect(timeline.elapsed == .seconds(2))
  }

  @Test(arguments: all) func network(_: Int) async throws {
    let network = MockNetwork(timeline: timeline)
    network.stub("/weather").text("sunny").delay(.seconds(5))
    let url = try #require(URL(string: "https://example.invalid/weather"))
    let load = Task { try await network.session.data(from: url).0 }
    try await network.nextRequest()
    await timeline.advance(by: .seconds(5))
    #expect(try await load.value == Data("sunny".utf8))
  }

  @Test(arguments: all) func sharedSession(_: Int) async throws {
    let network = MockNetwork(timeline: timeline)
    network.stub("/turn").text("ok")
    let url = try #require(URL(string: "mock://shop/turn"))
    let data = try await timeline.run {
      try await network.interceptSharedSession { try await URLSession.shared.data(from: url).0 }
    }
    #expect(data == Data("ok".utf8) && timeline.elapsed == .zero)
  }
}
