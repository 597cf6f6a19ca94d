#if !canImport(Darwin) && canImport(XCTest)
  import Foundation
  import XCTest

  /// Receives `XCTAssert` failures in place of the running test, where XCTest has no expected
  /// failures. What no explored run takes, it passes on.
  ///
  /// Assertions go to the test case that was last performed, and none is current once that returns.
  /// So this one is performed on a thread of its own and stays parked until the real test has ended.
  ///
  /// Sendable because `real` is set before the thread starts, and never again.
  final class XCTestInterceptor: XCTestCase, @unchecked Sendable {
    /// Tells no observer, so that the interceptor does not count as a test.
    private final class SilentRun: XCTestCaseRun {
      override func start() {}
      override func stop() {}
    }

    private var real: XCTestCase?
    private let progress = DispatchSemaphore(value: 0)
    private let release = DispatchSemaphore(value: 0)

    static func standIn(for test: XCTestCase, tracker: XCTestTracker) {
      let interceptor = XCTestInterceptor(name: "interceptor") { _ in }
      interceptor.real = test
      Thread.detachNewThread {
        interceptor.perform(SilentRun(test: interceptor))
        interceptor.progress.signal()
      }
      interceptor.progress.wait()
      tracker.whenTestFinishes {
        interceptor.release.signal()
        interceptor.progress.wait()
      }
    }

    override func invokeTest() {
      progress.signal()
      release.wait()
    }

    override func recordFailure(
      withDescription description: String, inFile filePath: String, atLine lineNumber: Int,
      expected: Bool
    ) {
      let failure = CapturedFailure(description, filePath: filePath, line: lineNumber)
      guard !XCTestDiversion.take(failure) else { return }
      real?.recordFailure(
        withDescription: description, inFile: filePath, atLine: lineNumber, expected: expected)
    }
  }
#endif
