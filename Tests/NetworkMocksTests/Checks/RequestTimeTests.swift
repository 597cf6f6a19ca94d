import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct RequestTimeTests {
  /// The failures of `check` after GET /a at 0, 1 and 3 s, and POST /b at 3 s.
  private func afterBackoff(_ check: (MockNetwork) -> Void) async -> [CapturedFailure] {
    await failures {
      let timeline = Timeline()
      let network = MockNetwork(timeline: timeline)
      network.stub("*")
      for second in [0, 1, 3] {
        await timeline.advance(to: .seconds(second))
        await network.get("/a")
      }
      await network.send(request("/b", body: "b"))
      check(network)
    }
  }

  @Test func theRightTimesPass() async {
    let found = await afterBackoff { network in
      network.expectRequests(.get, "/a", at: [.zero, .seconds(1), .seconds(3)])
      network.expectRequests(
        "/a", at: [.zero, .seconds(1.5), .seconds(2.5)], tolerance: .seconds(0.5))
      network.expectRequests(.post, matching: .body(Data("b".utf8)), at: [.seconds(3)])
    }
    #expect(found == [])
  }

  @Test func aWrongTimeOrCountFails() async {
    let line = #line + 2
    let found = await afterBackoff { network in
      network.expectRequests(.get, "/a", at: [.zero, .seconds(2), .seconds(3)])
      network.expectRequests(
        .get, "/a", at: [.zero, .seconds(1), .seconds(4)], tolerance: .seconds(0.5))
      network.expectRequests(.get, "/a", at: [.zero, .seconds(1)])
      network.expectRequests(.post, "/b", at: [.seconds(3), .seconds(7)])
      network.expectRequests(at: [])
      network.expectRequests(at: [.zero], tolerance: .seconds(-1))
    }
    #expect(found.map(\.line) == [0, 1, 3, 4, 5, 6].map { line + $0 })
    #expect(
      found.first?.message.hasPrefix(
        """
        Expected request 2 for GET /a at 2 s, but it was sent at 1 s.

        Expected: 0 s, 2 s, 3 s
        Sent:     0 s, 1 s, 3 s

        """) == true)
    #expect(
      found.headlines.dropFirst() == [
        "Expected request 3 for GET /a at 4 s ± 0.5 s, but it was sent at 3 s.",
        "Expected no request 3 for GET /a, but it was sent at 3 s.",
        "Expected request 2 for POST /b at 7 s, but there was none.",
        "The list of times is empty. To check that none was made, use expectNoRequest().",
        "The tolerance is negative: -1 s. Pass zero or more.",
      ])
  }

  @Test func timesNeedATimeline() {
    expectFailure(
      "The network has no timeline, so its requests have no times. Make it with timeline: timeline."
    ) { $0.expectRequests(at: [.zero]) }
  }

  @Test(arguments: [4, 5, 3600])
  func withinCountsTheTimeOfAMovingTimeline(seconds: Int) async throws {
    var end: Duration?
    let found = try await failures {
      let timeline = Timeline()
      let network = MockNetwork(timeline: timeline)
      network.stub("/a")
      let app = Task {
        try await timeline.clock.sleep(for: .seconds(seconds - 1))
        try await timeline.clock.sleep(for: .seconds(1))
        await network.get("/a")
      }
      defer {
        end = timeline.elapsed
        app.cancel()
      }
      try await timeline.run { try await network.nextRequest(within: .seconds(5)) }
      timeline.expectNothingScheduled()
    }
    let message = "Expected another request, but none came within 5 s, by 5 s on the timeline."
    #expect(found.headlines == (seconds > 5 ? [message] : []) && end == .seconds(min(seconds, 5)))
  }

  @Test func withinCountsItForAMockThatHasNoTimelineToo() async throws {
    let found = try await failures {
      let (timeline, save) = (Timeline(), MethodStub<Void, Void>())
      timeline.schedule(after: .seconds(3600)) { save() }
      try await timeline.run { try await save.nextCall(within: .seconds(5)) }
    }
    #expect(
      found.map(\.message) == [
        """
        Expected another call of the stub, but none came within 5 s, by 5 s on the timeline.

        If it is meant to come later, allow more time.
        """
      ])
  }
}
