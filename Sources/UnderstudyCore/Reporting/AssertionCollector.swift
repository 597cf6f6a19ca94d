import Testing

/// Takes the failures of one exploration's runs from the test framework, so that the test gets only the
/// final report. That covers mocks, `#expect`, `XCTAssert` and XCTest's expectations.
package final class AssertionCollector: Sendable {
  /// The places of the issues that a run's capture has taken, or that the test has already been shown.
  private let handled = Locked<Set<String>>([])

  /// Runs `body` so that its failures go to `capture`.
  func collect(into capture: FailureCapture, _ body: @Sendable () async -> Void) async {
    await FailureCapture.$current.withValue(capture) {
      guard Test.current != nil else {
        #if canImport(Darwin)
          if XCTestTracker.shared != nil { await MainActor.run { XCTestDiversion.install() } }
        #endif
        let stop = XCTestDiversion.divert(to: capture)
        await body()
        return stop()
      }
      await hidingIssues {
        await withKnownIssue(Self.comment, isIntermittent: true) {
          await body()
        } matching: {
          self.take($0, into: capture)
        }
      }
    }
  }

  /// The same for a synchronous `body`. Call it with the task-local values that `hidingIssues` binds.
  func collect(into capture: FailureCapture, _ body: () -> Void) {
    FailureCapture.$current.bind(capture) {
      guard Test.current != nil else {
        let stop = XCTestDiversion.divert(to: capture)
        body()
        return stop()
      }
      withKnownIssue(
        Self.comment, isIntermittent: true, body, matching: { self.take($0, into: capture) })
    }
  }

  /// Keeps Swift Testing from listing each failed run as a known issue. An issue that the test itself
  /// knows of is listed, once.
  package func hidingIssues(_ body: @Sendable () async -> Void) async {
    #if compiler(>=6.3)
      guard let test = Test.current else { return await body() }
      let filter = IssueHandlingTrait.filterIssues { [self] issue in
        // An issue that belongs to no test is shown to every filter in the process.
        guard let capture = FailureCapture.current else { return false }
        if issue.isFailure { return !take(issue, into: capture) }
        return handled.withLock { $0.insert(CapturedFailure(issue).location).inserted }
      }
      try? await filter.provideScope(for: test, testCase: Test.Case.current, performing: body)
    #else
      await body()
    #endif
  }

  private static let comment: Comment = "Found by exploration"

  /// The innermost matcher is asked first. So a `withKnownIssue` inside the run keeps its issues, and
  /// one around the exploration sees only the final report.
  private func take(_ issue: Issue, into capture: FailureCapture) -> Bool {
    let failure = CapturedFailure(issue)
    handled.withLock { _ = $0.insert(failure.location) }
    // From Swift 6.4 a failed XCTAssert in a Swift Testing test is a warning too.
    if issue.isWarning { capture.add(hint: failure) } else { capture.add(failure) }
    return true
  }
}

extension CapturedFailure {
  fileprivate init(_ issue: Issue) {
    var lines = issue.comments.map(\.rawValue)
    switch issue.kind {
    case .unconditional where !lines.isEmpty: break
    default: lines.insert(String(describing: issue.kind), at: 0)
    }
    let location = issue.sourceLocation
    self.init(
      message: lines.joined(separator: "\n"), fileID: location?.fileID ?? "",
      filePath: location?.path ?? "", line: location?.line ?? 0)
  }
}
