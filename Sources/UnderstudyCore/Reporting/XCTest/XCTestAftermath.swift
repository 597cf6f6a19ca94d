#if !canImport(Darwin) && canImport(XCTest)
  import XCTest

  /// Stands in for a finished XCTest while its sleepers are cancelled, and drops what they assert.
  ///
  /// Assertions go to the test case that was last performed, and a finished one traps on them.
  final class XCTestAftermath: XCTestCase {
    static func windDown(_ run: TestRun) {
      guard run.hasParticipants else { return }
      run.beginWindingDown()
      let aftermath = XCTestAftermath(name: "aftermath") { _ in }
      aftermath.addTeardownBlock { @Sendable in
        // `tearDown()` may have cancelled a sleeper itself, so there is always something to wait for.
        await run.windDown { true }
      }
      aftermath.perform(SilentRun(test: aftermath))
    }

    override func recordFailure(
      withDescription: String, inFile: String, atLine: Int, expected: Bool
    ) {}
  }

  /// Tells no observer, so that a stand-in does not count as a test.
  final class SilentRun: XCTestCaseRun {
    override func start() {}
    override func stop() {}
  }
#endif
