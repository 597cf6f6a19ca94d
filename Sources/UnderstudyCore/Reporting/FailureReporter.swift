import Foundation
import Testing
import XCTest

/// The one path by which a failure reaches the test that made a mock, from any thread.
package final class FailureReporter: Sendable {
  private enum Owner {
    case capture(FailureCapture)
    case swiftTesting(Test, TestScope)
    /// Made in an XCTest, or outside any test.
    case other(XCTestTracker.Span?)
  }

  package let name: String
  package let site: CallSite
  private let owner: Owner
  private let ownersTask = FailureReporter.currentTask
  private let hasReportedOutliving = Locked(false)

  package init(_ name: String, at site: CallSite) {
    self.name = name
    self.site = site
    if let capture = FailureCapture.current {
      owner = .capture(capture)
    } else if let test = Test.current {
      owner = .swiftTesting(test, TestScope())
    } else {
      owner = .other(XCTestTracker.shared?.currentSpan)
    }
  }

  /// Records a failure before it returns.
  package func fail(_ message: String, at site: CallSite? = nil) {
    guard let outliving else { return record(message, at: site ?? self.site) }
    hasReportedOutliving.replace(with: true)
    record(Wording.paragraphs(outliving, "It then failed: " + message), at: site ?? self.site)
  }

  /// Records a failure at the line of one that was captured, if that line is known.
  func fail(_ message: String, like other: CapturedFailure?) {
    guard let other, other.line > 0 else { return fail(message) }
    record(
      CapturedFailure(
        message: message, fileID: other.fileID, filePath: other.filePath, line: other.line),
      near: site)
  }

  /// Records a failure, and returns an error that ends the test without a second one.
  package func failAndStop(_ message: String, at site: CallSite? = nil) -> any Error {
    let site = site ?? self.site
    do {
      if capture != nil {
        fail(message, at: site)
      } else if Test.current != nil {
        let testCanContinue = false
        try #require(
          testCanContinue, Comment(rawValue: message),
          sourceLocation: CapturedFailure(message, at: site).sourceLocation)
      } else if case .other(.some) = owner {
        _ = try XCTUnwrap(Never?.none, message, file: site.filePath, line: site.line)
      } else {
        fail(message, at: site)
      }
    } catch {
      return error
    }
    return FailureCapture.Stopped()
  }

  /// Fails, once, if a test other than the one that made the mock is using it.
  package func checkOwner(at site: CallSite? = nil) {
    guard let outliving, !hasReportedOutliving.replace(with: true) else { return }
    record(outliving, at: site ?? self.site)
  }

  /// Whether the caller is the very task that made the mock.
  var isInOwnersTask: Bool { ownersTask != nil && ownersTask == Self.currentTask }

  var isInXCTest: Bool {
    if case .other(.some) = owner { true } else { false }
  }

  /// Tells the current task from others, without keeping it.
  private static var currentTask: Int? { withUnsafeCurrentTask { $0?.hashValue } }

  private var capture: FailureCapture? {
    guard case .capture(let capture) = owner, outliving == nil else {
      return FailureCapture.current
    }
    return capture
  }

  private var outliving: String? {
    let testName: String?
    switch owner {
    case .swiftTesting(let test, _):
      let isForeign = Test.current.map { !test.isSuite && $0.sourceLocation != test.sourceLocation }
      testName = isForeign == true ? test.name : nil
    case .other(let span): testName = span?.endedTest.value
    case .capture(let capture):
      // The run's own leftover tasks, and threads that belong to no task, are only winding down.
      guard capture.isClosed, FailureCapture.current !== capture, Self.currentTask != nil else {
        return nil
      }
      return """
        The \(name) made at \(site) has outlived the explored run that made it.

        Make a new one inside the closure, for each run.
        """
    }
    return testName.map {
      """
      The \(name) made at \(site) has outlived its test, \($0).

      Make a new one in each test, and let the work that uses it finish before the test ends.
      """
    }
  }

  private func record(_ message: String, at site: CallSite) {
    record(CapturedFailure(message, at: site), near: site)
  }

  private func record(_ failure: CapturedFailure, near site: CallSite) {
    if let capture { return capture.add(failure) }
    if Test.current != nil { return failure.recordIssue() }
    if case .swiftTesting(_, let scope) = owner { return failure.recordIssue(in: scope) }
    // Each framework ignores the other's failures, so when in doubt tell both.
    let tracker = XCTestTracker.shared
    if tracker != nil { recordInXCTest(failure, near: site) }
    if tracker?.runningTest == nil { failure.recordIssue() }
  }

  /// XCTest takes only a static path, so a failure in another file than `site` names its own.
  private func recordInXCTest(_ failure: CapturedFailure, near site: CallSite) {
    if ["\(site.filePath)", "\(site.fileID)"].contains(failure.filePath) {
      XCTFail(failure.message, file: site.filePath, line: UInt(clamping: failure.line))
    } else {
      XCTFail("\(failure.location): \(failure.message)", file: site.filePath, line: site.line)
    }
  }
}
