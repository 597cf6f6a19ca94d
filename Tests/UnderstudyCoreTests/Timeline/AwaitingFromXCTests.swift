#if canImport(XCTest)
  import TestSupport
  import TestWorkloads
  import XCTest

  final class AwaitingFromXCTests: XCTestCase {
    // XCTest makes this before any test runs, which must not count as outliving one.
    private let timeline = Timeline()

    private static func countTicks(on timeline: Timeline, _ workload: Workload) async -> Int {
      let tick = MethodStub<Void, Void>()
      let ticker = Task {
        while true {
          try await timeline.clock.sleep(for: .seconds(1))
          await workload.perform()
          tick()
        }
      }
      defer { ticker.cancel() }
      await timeline.advance(by: .seconds(3))
      return tick.calls.count
    }

    func testAsync() async {
      for workload in Workload.allCases {
        let ticks = await AwaitingFromXCTests.countTicks(on: timeline, workload)
        XCTAssertEqual(ticks, 3, "\(workload)")
      }
    }

    @MainActor func testOnTheMainActor() async throws {
      let timeline = timeline
      try await timeline.run {
        try await timeline.clock.sleep(for: .seconds(60))
        await Workload.mainActorChain.perform()
      }
      XCTAssertEqual(timeline.elapsed, .seconds(60))
    }

    // No other test runs beside this one, so nothing but a fence can make the timeline wait.
    func testWorkBehindABlockedQueue() async {
      for blockage in Blockage.allCases {
        let done = MethodStub<Void, Void>()
        timeline.schedule(after: .seconds(1)) { blockage.queueBehind { done() } }
        await timeline.advance(by: .seconds(1))
        XCTAssertEqual(done.calls.count, 1, "\(blockage)")
      }
    }

    func testSynchronousAdvance() {
      var isOnMain: Bool?
      timeline.schedule(after: .seconds(1)) { isOnMain = Thread.isMainThread }
      timeline.advance(by: .seconds(1))
      XCTAssertEqual(isOnMain, true)
    }

    func testFromATaskThatASynchronousTestWaitsFor() {
      let finished = XCTestExpectation()
      Task { [timeline] in
        let ticks = await AwaitingFromXCTests.countTicks(on: timeline, .mainActorChain)
        XCTAssertEqual(ticks, 3)
        finished.fulfill()
      }
      wait(for: [finished], timeout: 60)
    }
  }
#endif
