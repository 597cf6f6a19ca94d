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
    /// A failure that the real test gets only if this toolchain's XCTest passes the interceptor by.
    private static let probe =
      "This toolchain's XCTest does not let an exploration take its runs' failures. Update "
      + "Understudy, or explore from Swift Testing."

    private var real: XCTestCase?
    private let started = DispatchSemaphore(value: 0)
    private let released = DispatchSemaphore(value: 0)

    static func standIn(for test: XCTestCase, tracker: XCTestTracker) {
      let interceptor = XCTestInterceptor(name: "interceptor") { _ in }
      interceptor.real = test
      let finished = DispatchSemaphore(value: 0)
      Thread.detachNewThread {
        interceptor.perform(SilentRun(test: interceptor))
        interceptor.started.signal()
        finished.signal()
      }
      interceptor.started.wait()
      XCTFail(probe)
      tracker.whenTestFinishes {
        interceptor.released.signal()
        finished.wait()
      }
    }

    override func invokeTest() {
      started.signal()
      released.wait()
    }

    override func recordFailure(
      withDescription description: String, inFile filePath: String, atLine lineNumber: Int,
      expected: Bool
    ) {
      let failure = CapturedFailure(description, filePath: filePath, line: lineNumber)
      guard !description.hasSuffix(Self.probe), !XCTestDiversion.take(failure) else { return }
      real?.recordFailure(
        withDescription: description, inFile: filePath, atLine: lineNumber, expected: expected)
    }
  }
#endif
