import Foundation
import XCTest

/// Follows which XCTest is running, which XCTest itself does not tell.
///
/// Sendable because `state` is locked.
final class XCTestTracker: NSObject, XCTestObservation, @unchecked Sendable {
  /// The stretch of time in which a mock was made.
  final class Span: Sendable {
    /// The name of the test that this span was, once that test is over.
    let endedTest = Locked<String?>(nil)
  }

  private struct State {
    var span = Span()
    var runningTest: XCTestCase?
    var onFailure: (@Sendable (CapturedFailure) -> Void)?
    var onFinish: [@Sendable () -> Void] = []
  }

  /// Nil in a process that runs Swift Testing alone.
  static let shared: XCTestTracker? = {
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

  var currentSpan: Span { state.withLock { $0.span } }

  /// Nil between tests, and in the test that first used the tracker until that test fails.
  var runningTest: XCTestCase? { state.withLock { $0.runningTest } }

  /// Passes on every failure that XCTest records until the running test ends.
  func observeFailures(_ handler: @escaping @Sendable (CapturedFailure) -> Void) {
    state.withLock { $0.onFailure = handler }
  }

  func whenTestFinishes(_ handler: @escaping @Sendable () -> Void) {
    state.withLock { $0.onFinish.append(handler) }
  }

  // XCTest makes all its test cases up front. A mock in a stored property therefore belongs to
  // the span before the first test, which never ends.
  func testCaseWillStart(_ testCase: XCTestCase) {
    state.replace(with: State(runningTest: testCase))
  }

  func testCaseDidFinish(_ testCase: XCTestCase) {
    let ended = state.replace(with: State())
    ended.span.endedTest.replace(with: testCase.name)
    for handler in ended.onFinish { handler() }
  }

  #if !canImport(Darwin)
    func testCase(
      _ testCase: XCTestCase, didFailWithDescription description: String,
      inFile filePath: String?, atLine lineNumber: Int
    ) {
      let handler = state.withLock { state in
        state.runningTest = testCase
        return state.onFailure
      }
      handler?(CapturedFailure(description, filePath: filePath, line: lineNumber))
    }
  #endif
}

extension CapturedFailure {
  init(_ message: String, filePath: String?, line: Int?) {
    self.init(message: message, fileID: filePath ?? "", filePath: filePath ?? "", line: line ?? 0)
  }
}
