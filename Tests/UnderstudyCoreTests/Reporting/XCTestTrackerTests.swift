#if canImport(XCTest)
  import XCTest

  @testable import UnderstudyCore

  /// Drives a tracker of its own as Xcode would, which runs both frameworks in one process.
  final class XCTestTrackerTests: XCTestCase {
    func testNoXCTestIsAssumedFromSwiftTestingsStartUntilTheNextXCTest() {
      let tracker = XCTestTracker()
      XCTAssertTrue(tracker.mayBeInXCTest)
      tracker.noteSwiftTestingIsRunning()
      XCTAssertFalse(tracker.mayBeInXCTest)

      tracker.testCaseWillStart(self)
      XCTAssertTrue(tracker.mayBeInXCTest)
      // A task that an earlier Swift Testing test has left running.
      tracker.noteSwiftTestingIsRunning()
      XCTAssertTrue(tracker.mayBeInXCTest)
    }
  }
#endif
