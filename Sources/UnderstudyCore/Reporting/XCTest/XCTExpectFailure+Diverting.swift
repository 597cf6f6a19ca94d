#if (canImport(Darwin) && canImport(XCTest)) || canImport(DarwinStandIn)
  #if canImport(Darwin)
    import XCTest
  #else
    import DarwinStandIn
  #endif

  /// Marks as expected, for the rest of the test, each XCTest failure that `take` accepts.
  ///
  /// Set up on the main thread, an expected failure covers every thread.
  @MainActor
  func divertExpectedFailures(to take: @escaping @Sendable (CapturedFailure) -> Bool) {
    let options = XCTExpectedFailure.Options()
    options.isStrict = false
    options.issueMatcher = { @Sendable issue in take(CapturedFailure(issue)) }
    XCTExpectFailure("Found by exploration", options: options)
  }

  extension CapturedFailure {
    init(_ issue: XCTIssue) {
      let location = issue.sourceCodeContext.location
      self.init(
        issue.compactDescription, filePath: location?.fileURL.path, line: location?.lineNumber)
    }
  }
#endif
