import Foundation
import TestSupport
import Testing
import UnderstudySimulation

// These fail for real, so they run only in the child process that `ExploredSuiteTests` starts.
// A comment marks each line that a failure must point at.

/// Whether a task that was started later has run first, which it never does in the plain run.
private func isOutOfOrder() async -> Bool {
  let counter = Counter()
  Task { await counter.add() }
  return await Task { await counter.count }.value == 0
}

#if compiler(>=6.1)
  @Suite(.explored, .enabled(if: isFailingOnPurpose)) struct ExploredOnPurpose {
    @Test func races() async {
      #expect(await !isOutOfOrder())  // races
    }

    @MainActor @Test(arguments: [false, true]) func racesInOneCase(_ checks: Bool) async throws {
      try #require(await !isOutOfOrder() || !checks)  // one case
    }

    @Test func parksATaskOnlyUnderASeed() async {  // parks
      Task { await Parking().park() }
      if await isOutOfOrder() { Task { await Parking().park() } }
      await Simulation.timeline.settle()
    }

    @Test func hasKnownIssues() {
      withKnownIssue { Issue.record("known") }
      withKnownIssue { Simulation.timeline.advance(by: .seconds(-1)) }
    }

    @Test(.notSimulated) func exploresSynchronously() {
      Simulation.explore { timeline in
        #expect(timeline.random(in: 0...1000) < 500)  // synchronous
      }
    }

    #if compiler(>=6.3)
      @Test func isCancelled() throws {
        print("It ran until it was cancelled.")
        try Test.cancel()
      }

      @Test func failsAndIsCancelled() throws {
        Issue.record("first")  // cancelled
        try Test.cancel()
      }
    #endif
  }

  @Suite(.simulated, .enabled(if: isFailingOnPurpose)) struct SimulatedOnPurpose {
    @Test func races() async {
      print("It ran with seed \(Simulation.timeline.seed).")
      #expect(await !isOutOfOrder())
    }
  }
#endif

#if canImport(XCTest) && os(Linux)
  import XCTest

  final class ExploredCaseOnPurpose: SimulatedTestCase {  // the class
    override class var exploredRuns: Int { 100 }

    override func setUpWithError() throws {
      try XCTSkipUnless(isFailingOnPurpose && !name.contains("SkippedInSetUp"))
    }

    func test1Asserts() async {
      let isOutOfOrder = await isOutOfOrder()
      XCTAssertFalse(isOutOfOrder)  // asserts
    }

    func test2TimesOut() {
      let done = expectation(description: "done")
      Task { if await !isOutOfOrder() { done.fulfill() } }
      wait(for: [done], timeout: 1)  // times out
    }

    func test3OverFulfills() async {
      let done = expectation(description: "done")
      done.assertForOverFulfill = true
      done.fulfill()
      if await isOutOfOrder() { done.fulfill() }  // over-fulfills
      await fulfillment(of: [done], timeout: 1)
    }

    func test4ForgetsToWait() async {
      if await isOutOfOrder() { expectation(description: "done").fulfill() }  // forgets
    }

    func test5Throws() async throws { if await isOutOfOrder() { throw CocoaError(.userCancelled) } }

    func test6Deadlocks() async { if await isOutOfOrder() { await Parking().park() } }

    func test7IsSkipped() throws { throw XCTSkip() }

    func test8IsSkippedInSetUp() {}
  }

  final class SimulatedCaseOnPurpose: SimulatedTestCase {
    func testRaces() async throws {
      try XCTSkipUnless(isFailingOnPurpose)
      let isOutOfOrder = await isOutOfOrder()
      XCTAssertFalse(isOutOfOrder)
    }
  }

  final class PlainCaseOnPurpose: XCTestCase {
    func testTimesOutInTheFirstTestOfItsProcess() throws {
      try XCTSkipUnless(isFailingOnPurpose)
      Simulation.explore { _ in
        let done = XCTestExpectation(description: "done")
        Task { if await !isOutOfOrder() { done.fulfill() } }
        wait(for: [done], timeout: 1)  // plain case
      }
      XCTFail("afterwards")  // afterwards
    }
  }
#endif
