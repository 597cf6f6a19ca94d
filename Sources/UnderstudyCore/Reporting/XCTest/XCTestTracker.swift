import Foundation

#if canImport(XCTest)
  import XCTest

  /// Follows which XCTest is running, since XCTest has no public API that says so.
  ///
  /// Sendable because `state` is locked.
  final class XCTestTracker: NSObject, XCTestObservation, @unchecked Sendable {
    private struct State {
      var run = TestRun(isTest: false)
      var runningTest: XCTestCase?
      var isSwiftTestingRunning = false
      var onFailure: (@Sendable (CapturedFailure) -> Void)?
      var onFinish: [@Sendable () -> Void] = []
    }

    /// Nil while it is known that no XCTest is running.
    static var shared: XCTestTracker? { observer?.mayBeInXCTest == true ? observer : nil }

    /// Xcode runs both frameworks in one process, one after the other. Without this call, a thread
    /// of a Swift Testing test would be taken for part of an XCTest.
    static func noteSwiftTestingIsRunning() { observer?.noteSwiftTestingIsRunning() }

    /// Nil under `swift test` in the process for Swift Testing, which runs no XCTest.
    private static let observer: XCTestTracker? = {
      guard !CommandLine.arguments.contains("swift-testing") else { return nil }
      let tracker = XCTestTracker()
      #if canImport(Darwin)
        // Apple's XCTest accepts observers on the main thread only.
        guard Thread.isMainThread else {
          DispatchQueue.main.async { XCTestObservationCenter.shared.addTestObserver(tracker) }
          return tracker
        }
      #endif
      XCTestObservationCenter.shared.addTestObserver(tracker)
      return tracker
    }()

    private let state = Locked(State())

    var mayBeInXCTest: Bool { state.withLock { !$0.isSwiftTestingRunning } }

    /// The next XCTest that starts undoes this. While one is running, the caller is only a task that
    /// a Swift Testing test has left behind.
    func noteSwiftTestingIsRunning() {
      state.withLock { $0.isSwiftTestingRunning = $0.runningTest == nil }
    }

    var currentRun: TestRun { state.withLock { $0.run } }

    /// Nil between tests, and in the test that first used the tracker until that test fails.
    var runningTest: XCTestCase? { state.withLock { $0.runningTest } }

    var runningTestName: String? { runningTest?.name }

    /// Returns false if it is not sure that the failure has reached a test.
    func record(_ failure: CapturedFailure, near site: CallSite, stops: Bool) throws -> Bool {
      // Only this error ends an XCTest without a second failure.
      if stops {
        _ = try XCTUnwrap(Never?.none, failure.message, file: site.filePath, line: site.line)
      }
      if ["\(site.filePath)", "\(site.fileID)"].contains(failure.filePath) {
        XCTFail(failure.message, file: site.filePath, line: UInt(clamping: failure.line))
      } else {
        record(failure, inOtherFileThan: site)
      }
      guard runningTest == nil else { return true }
      #if compiler(>=6.4)
        // Both frameworks may lower a failure that belongs to no test to a warning, or drop it.
        printNote("\(failure.location): \(failure.message)")
      #endif
      return false
    }

    /// `XCTFail` takes only a static path.
    private func record(_ failure: CapturedFailure, inOtherFileThan site: CallSite) {
      #if !canImport(Darwin)
        if let runningTest {
          return runningTest.recordFailure(
            withDescription: "failed - \(failure.message)", inFile: failure.filePath,
            atLine: failure.line, expected: true)
        }
      #endif
      XCTFail("\(failure.location): \(failure.message)", file: site.filePath, line: site.line)
    }

    func attach(fileAt url: URL) {
      #if canImport(Darwin)
        runningTest?.add(XCTAttachment(contentsOfFile: url))
      #endif
    }

    /// Passes on every failure that XCTest records until the running test ends.
    func observeFailures(_ handler: @escaping @Sendable (CapturedFailure) -> Void) {
      state.withLock { $0.onFailure = handler }
    }

    func whenTestFinishes(_ handler: @escaping @Sendable () -> Void) {
      state.withLock { $0.onFinish.append(handler) }
    }

    // XCTest makes all its test cases up front. A mock in a stored property therefore belongs to
    // the run before the first test, which never ends.
    func testCaseWillStart(_ testCase: XCTestCase) {
      let run = TestRun()
      // A test may run others inside itself, and what was set up for it must then be undone first.
      for handler in state.replace(with: State(run: run, runningTest: testCase)).onFinish {
        handler()
      }
      // This runs before `tearDown()`, whose checks must still see what the test has left.
      testCase.addTeardownBlock { @Sendable in await run.settle() }
    }

    func testCaseDidFinish(_ testCase: XCTestCase) {
      let run = currentRun
      if testCase.testRun?.totalFailureCount ?? 0 > 0, let text = run.shortTranscripts {
        print("Transcript of \(testCase.name):\n\(text)")
      }
      for handler in state.replace(with: State(run: run)).onFinish { handler() }
      #if !canImport(Darwin)
        XCTestAftermath.windDown(run)
      #endif
      state.replace(with: State())
      run.end(as: .test(named: testCase.name))
    }

    #if canImport(Darwin)
      func testCase(_ testCase: XCTestCase, didRecord issue: XCTIssue) {
        noteFailure(CapturedFailure(issue), in: testCase)
      }
    #else
      func testCase(
        _ testCase: XCTestCase, didFailWithDescription description: String,
        inFile filePath: String?, atLine lineNumber: Int
      ) {
        noteFailure(
          CapturedFailure(description, filePath: filePath, line: lineNumber), in: testCase)
      }
    #endif

    /// The test that first used the tracker had already started, so only a failure makes it known.
    private func noteFailure(_ failure: CapturedFailure, in testCase: XCTestCase) {
      let handler = state.withLock { state in
        state.runningTest = testCase
        return state.onFailure
      }
      handler?(failure)
    }
  }
#else
  /// Takes the tracker's place where XCTest is missing, as with Apple's Command Line Tools.
  struct XCTestTracker {
    static let shared: XCTestTracker? = nil

    static func noteSwiftTestingIsRunning() {}

    let currentRun: TestRun
    let runningTestName: String?

    func record(_ failure: CapturedFailure, near site: CallSite, stops: Bool) throws -> Bool {
      false
    }

    func attach(fileAt url: URL) {}
  }
#endif
