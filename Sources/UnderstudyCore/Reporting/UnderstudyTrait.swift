#if compiler(>=6.1)
  import Testing

  /// Tells mocks when their test ends. Write it as `.understudy`, on a test or a suite.
  public struct UnderstudyTrait: TestTrait, SuiteTrait, TestScoping {
    /// On a suite, it applies to each test inside.
    public var isRecursive: Bool { true }

    /// Runs one test case, and then winds down what it has left.
    public func provideScope(
      for test: Test, testCase: Test.Case?, performing function: @Sendable () async throws -> Void
    ) async throws {
      guard TestRun.scoped == nil else { return try await function() }
      let run = TestRun()
      defer { run.end(as: .test(named: test.name)) }
      try await TestRun.$scoped.withValue(run) {
        try await run.attachingTranscripts(ifFailing: test) {
          var thrown: (any Error)?
          do { try await function() } catch { thrown = error }
          await run.settle()
          await run.windDown()
          if let thrown { throw thrown }
        }
      }
    }
  }

  extension Trait where Self == UnderstudyTrait {
    /// When the test returns, lets the work that it started reach its mocks, so that no failure is
    /// lost, and cancels its sleepers. A test that failed gets its transcript attached.
    public static var understudy: Self { Self() }
  }

  extension TestRun {
    package func attachingTranscripts(
      ifFailing test: Test, _ body: @Sendable () async throws -> Void
    ) async throws {
      let hasFailed = Locked(false)
      defer {
        if hasFailed.value, let text = transcripts {
          // The console shows only an attachment's name.
          print("Transcript of \(test.name):\n\(shortTranscripts ?? text)")
          #if compiler(>=6.2)
            Attachment.record(text, named: "Transcript.txt", sourceLocation: test.sourceLocation)
          #endif
        }
      }
      // The matcher accepts no issue. It only observes those that the test itself did not expect.
      try await withKnownIssue(isIntermittent: true) {
        try await body()
      } matching: { issue in
        if !issue.isWarning { hasFailed.replace(with: true) }
        return false
      }
    }
  }
#endif
