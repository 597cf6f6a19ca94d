#if canImport(XCTest)
  import TestSupport
  import UnderstudySimulation
  import XCTest

  final class XCTestWaitTests: SimulatedTestCase {
    private var startedAt: Date?
    private var elapsed: Duration { Simulation.timeline.elapsed }

    override func setUp() {
      startedAt = Date()
      sleep(1)
    }

    override func tearDown() { XCTAssertEqual(Date(), startedAt.map { $0 + elapsed.timeInterval }) }

    private func done(after seconds: Double, on queue: DispatchQueue = .main) -> XCTestExpectation {
      let done = XCTestExpectation()
      queue.asyncAfter(deadline: .now() + seconds) { done.fulfill() }
      return done
    }

    func testAMissingNetworkIsBlamedOnAStoredProperty() async throws {
      let url = try XCTUnwrap(URL(string: "https://example.com/a"))
      let found = try await failuresOfSimulation { _ in
        _ = try? await URLSession.shared.data(from: url)
      }
      XCTAssertEqual(
        found.first?.message.split(separator: "\n").prefix(2),
        [
          "GET https://example.com/a was not sent, because the simulation has no network.",
          "A MockNetwork in a stored property does not count, since XCTest initializes that before the simulation begins.",
        ])
    }

    func testAWaitEndsWhenItsWorkDoes() {
      wait(
        for: [done(after: 0.25), done(after: 3000, on: .global())], timeout: 3600,
        enforceOrder: true)
      XCTAssertEqual(elapsed, .milliseconds(3_001_000))
    }

    func testAWaitTimesOut() {
      XCTAssertEqual(XCTWaiter.wait(for: [done(after: 60)], timeout: 0.3), .timedOut)
      XCTAssertEqual(elapsed, .milliseconds(1300))
    }

    func testInvertedExpectations() {
      for (seconds, result) in [(11, .completed), (9, .invertedFulfillment)]
        as [(Double, XCTWaiter.Result)]
      {
        let never = done(after: seconds)
        never.isInverted = true
        XCTAssertEqual(XCTWaiter.wait(for: [never], timeout: 10), result)
      }
      XCTAssertEqual(elapsed, .seconds(20))
    }

    func testWaitForExpectations() {
      let test = UncheckedSendable(self)
      let done = expectation(description: "done")
      _ = Timer.scheduledTimer(withTimeInterval: 5, repeats: false) { _ in done.fulfill() }
      MainActor.assumeIsolated { test.value.waitForExpectations(timeout: 10) }
      XCTAssertEqual(elapsed, .seconds(6))
    }

    func testAWaitInsideATimerDoesNotLoseTheOuterOne() {
      let (outer, inner) = (done(after: 2), done(after: 3))
      _ = Timer.scheduledTimer(withTimeInterval: 1, repeats: false) { _ in
        XCTAssertEqual(XCTWaiter.wait(for: [inner], timeout: 100), .completed)
      }
      wait(for: [outer], timeout: 100)
      XCTAssertEqual(elapsed, .seconds(4))
    }

    func testSpinningTheRunLoop() {
      let isDone = Locked(false)
      DispatchQueue.main.asyncAfter(deadline: .now() + 30) { isDone.replace(with: true) }
      while !isDone.value { _ = RunLoop.current.run(mode: .default, before: .distantFuture) }
      RunLoop.current.run(until: Date() + 4)
      XCTAssertEqual(elapsed, .seconds(35))
    }

    func testFulfillmentInAnAsyncTest() async throws {
      try await Task.sleep(for: .seconds(86_400))
      let (late, soon) = (done(after: 60), done(after: 2))
      let result = await XCTWaiter().fulfillment(of: [late], timeout: 1)
      XCTAssertEqual(result, .timedOut)
      await fulfillment(of: [soon], timeout: 5)
      XCTAssertEqual(elapsed, .seconds(86_403))
    }

    func testANotificationExpectation() {
      let name = Notification.Name("synced")
      let posted = expectation(forNotification: name, object: nil)
      DispatchQueue.global().asyncAfter(deadline: .now() + 60) {
        NotificationCenter.default.post(name: name, object: nil)
      }
      wait(for: [posted], timeout: 3600)
      XCTAssertEqual(elapsed, .seconds(61))
    }

    func testAPredicateExpectation() {
      let isReady = Locked(false)
      DispatchQueue.global().asyncAfter(deadline: .now() + 2.5) { isReady.replace(with: true) }
      let ready = XCTNSPredicateExpectation(
        predicate: NSPredicate { _, _ in isReady.value }, object: nil)
      wait(for: [ready], timeout: 60)
      // Each platform's XCTest evaluates the predicate at an interval of its own.
      XCTAssertEqual(elapsed.timeInterval, 4, accuracy: 0.51)
    }

    #if !REACHES_LIBRARIES
      // Combine's `receive(on:)` does this. With a reach into libraries it is a job like any other.
      func testAWaitServesWhatALibrarySendsToTheRealMainQueue() {
        let delivered = XCTestExpectation()
        DispatchQueue.global().asyncAfter(deadline: .now() + 5) {
          RealWork.run { DispatchQueue.main.async { delivered.fulfill() } }
        }
        wait(for: [delivered], timeout: 60)
        XCTAssertEqual(elapsed, .seconds(6))
      }
    #endif

    func testABlockingWaitOffTheMainThread() async {
      blocking { wait(for: [done(after: 600, on: .global())], timeout: 3600) }
      XCTAssertEqual(elapsed, .seconds(601))
    }

    func testSpinningARunLoopThatIsEmpty() async {
      let isDone = Locked(false)
      DispatchQueue.main.asyncAfter(deadline: .now() + 0.1) { isDone.replace(with: true) }
      blocking { while !isDone.value { RunLoop.current.run(until: Date() + 0.01) } }
      XCTAssertEqual(elapsed, .milliseconds(1100))
    }

    func testAnAsyncTestMayTakeLongerThanXCTestWaits() async throws {
      Simulation.timeline.expectNothingScheduled()
      addTeardownBlock { XCTAssertEqual(Simulation.timeline.elapsed, .seconds(7_776_001)) }
      try await Task.sleep(for: .seconds(45 * 86_400))
      await MainActor.run {}
      try await Task.sleep(for: .seconds(45 * 86_400))
    }

    func testAnExplorationInside() async {
      let found = await failures {
        await Simulation.explore(runs: 3) { _ in await MainActor.run { XCTFail("inside") } }
      }
      XCTAssertEqual(found.headlines, ["failed - inside"])
    }
  }

  #if os(Linux)
    final class StuckTestCaseTests: XCTestCase {
      func testAnAsyncTestThatHangsFails() throws {
        let hang = asyncTest { (_: SimulatedTestCase) in { await Parking().park() } }
        let stuck = SimulatedTestCase(name: "stuck") {
          try hang(XCTUnwrap($0 as? SimulatedTestCase))()
        }
        let found = failures { stuck.invokeTest() }
        XCTAssertEqual(
          found.headlines,
          ["The simulation is deadlocked at 0 s: every task waits, and nothing is scheduled."])
      }
    }
  #endif
#endif
