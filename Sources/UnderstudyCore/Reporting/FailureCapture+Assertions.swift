import Testing

extension FailureCapture {
  /// Runs `body` so that the failures of mocks, `#expect` and `XCTAssert` all come here instead.
  func collectAssertions(_ body: @Sendable () async -> Void) async {
    await Self.$current.withValue(self) {
      if let test = Test.current { return await collectIssues(in: test, body) }
      #if canImport(XCTest)
        await XCTestDiversion.divert(to: self, during: body)
      #else
        await body()
      #endif
    }
  }

  private func collectIssues(in test: Test, _ body: @Sendable () async -> Void) async {
    #if compiler(>=6.3)
      // Without the filter, every failed run of the shrinking would be listed as a known issue.
      let filter = IssueHandlingTrait.filterIssues { issue in
        // An issue that belongs to no test is shown to every filter in the process.
        if issue.isFailure, Self.current === self { self.add(issue) }
        return false
      }
      try? await filter.provideScope(for: test, testCase: Test.Case.current) {
        await matchIssues(body)
      }
    #else
      await matchIssues(body)
    #endif
  }

  /// The innermost matcher is asked first, so a `withKnownIssue` around the exploration sees only
  /// the final report.
  private func matchIssues(_ body: @Sendable () async -> Void) async {
    await withKnownIssue("Found by exploration", isIntermittent: true) {
      await body()
    } matching: { issue in
      self.add(issue)
      return true
    }
  }

  private func add(_ issue: Issue) {
    var lines = issue.comments.map(\.rawValue)
    switch issue.kind {
    case .unconditional where !lines.isEmpty: break
    default: lines.insert(String(describing: issue.kind), at: 0)
    }
    let location = issue.sourceLocation
    let failure = CapturedFailure(
      message: lines.joined(separator: "\n"), fileID: location?.fileID ?? "",
      filePath: location?.path ?? "", line: location?.line ?? 0)
    // From Swift 6.4 a failed XCTAssert in a Swift Testing test is a warning too.
    if issue.isWarning { add(hint: failure) } else { add(failure) }
  }
}
