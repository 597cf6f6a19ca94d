#if os(Linux) && canImport(XCTest)
  import Foundation
  import TestSupport
  import Testing

  /// Reads what the test frameworks themselves print for the tests in `FailingOnPurpose.swift`.
  @Suite struct RealFailureTests {
    @Test func xcTestGetsEachFailureInTheRightTestAtTheRightLine() async throws {
      let output = try await outputOfTests(["UnderstudyCoreTests.FailingOnPurpose"])
      let failures = output.filter { $0.contains(": error: ") }.map { line in
        line.split(separator: "FailingOnPurpose.swift:").last.map(String.init) ?? line
      }
      let unequal =
        #"XCTAssertEqual failed: ("Optional("old")") is not equal to ("Optional("new")") - "#
      var expected = try [
        ("first exploration", "test1ExplorationAsTheFirstUse", unequal),
        ("first exploration", "test1ExplorationAsTheFirstUse", "failed - " + unequal),
        ("second exploration", "test2ExplorationThenAnAssertion", "failed - " + unequal),
        ("afterwards", "test2ExplorationThenAnAssertion", "failed - afterwards"),
        (
          "outlived", "test4UsesTheOldTimeline",
          "failed - The Timeline made at Old.swift:1 has outlived its test, "
            + "FailingOnPurpose.test3PassesAndLeavesATimeline."
        ),
        (
          "thread", "test5FailsOnAnotherThread",
          "failed - The duration to advance by is negative: -1 s. Pass zero or more."
        ),
        (
          "stuck", "test6GetsStuck",
          "XCTUnwrap failed: expected non-nil value of type \"Never\" - The timeline is stuck at 0 s: "
            + "run is still waiting, and nothing is scheduled."
        ),
        (
          "left behind", "test8LeavesWorkBehind",
          "failed - The delay is negative: -1 s. Pass zero or more."
        ),
      ].map { "\(try line(marked: $0)): error: FailingOnPurpose.\($1) : \($2)" }
      expected.insert(
        "/Helper.swift:9: error: FailingOnPurpose.test7FailsInAnotherFile : failed - failed - helper",
        at: 7)
      #expect(failures == expected)
      #expect(output.count { $0 == "  1. delay of old: 0.501 s instead of 0.01 s" } == 2)
      #expect(output.contains { $0.contains("Executed 8 tests, with 9 failures") })
      #expect(output.contains("Transcript of FailingOnPurpose.test8LeavesWorkBehind:"))
    }

    @Test func swiftTestingGetsOneIssueForAnExplorationAndASeedFromTheEnvironment() async throws {
      let output = try await outputOfTests(
        ["--testing-library", "swift-testing", "--filter", "FailingOnPurposeInSwiftTesting"],
        environment: ["UNDERSTUDY_SEED": "5"])
      #if compiler(>=6.3)
        let issues = output.filter { $0.contains(" recorded ") }.sorted()
      #else
        // The runs that failed are listed too, as known issues.
        let issues = output.filter { $0.contains(" recorded an issue") }.sorted()
      #endif
      #if compiler(>=6.1)
        try #require(issues.count == 4, "\(output.joined(separator: "\n"))")
        let transcript = output.drop { $0 != "Transcript of failsWithTheTrait():" }
        #expect(transcript.dropFirst(2).first == "  0 s  event     began")
      #else
        try #require(issues.count == 3, "\(output.joined(separator: "\n"))")
      #endif
      #expect(
        issues[issues.count - 2].hasSuffix(
          "Expectation failed: The timeline is stuck at 0 s: run is still waiting, and nothing is scheduled."
        ))
      #expect(
        output.contains {
          $0.hasSuffix(
            "The timeline is stuck at 0 s: run is still waiting, and nothing is scheduled.")
        })
      #expect(
        issues[0].contains(
          "explores() recorded an issue at FailingOnPurpose.swift:\(try line(marked: "third exploration")):"
        ))
      #expect(
        issues[issues.count - 1].contains("FailingOnPurpose.swift:\(try line(marked: "no test")):"))
      #expect(output.contains { $0.hasSuffix("Found in run 1 of 1, with seed 5.") })
    }

    @Test func aMockInAStaticFailsTheLaterTestOnce() async throws {
      let output = try await outputOfTests(
        ["--testing-library", "swift-testing", "--filter", "KeepingAMockOnPurpose"])
      #expect(output.filter { $0.contains(" recorded ") }.map { $0.contains("second()") } == [true])
      #expect(
        output.contains {
          $0.hasSuffix("The Timeline made at Kept.swift:4 has outlived its test, first().")
        })
    }

    @Test func aMockThatTestsShareReportsACauseInEachOfThem() async throws {
      let classes = ["FailingOnPurpose/test3PassesAndLeavesATimeline", "SharingAMockOnPurpose"]
      let output = try await outputOfTests([
        classes.map { "UnderstudyCoreTests." + $0 }.joined(separator: ",")
      ])
      #expect(
        output.compactMap { $0.components(separatedBy: ": error: ").dropFirst().first }
          == (1...2).map { "SharingAMockOnPurpose.test\($0) : failed - No stub." })
    }

    @Test func tearDownSeesWhatATestLeftAndCancellingItFailsNoTest() async throws {
      let output = try await outputOfTests(["UnderstudyCoreTests.TearingDownOnPurpose"])
      let failures = output.compactMap { $0.components(separatedBy: ": error: ").dropFirst().first }
      #expect(
        failures.map { $0.prefix { $0 != " " } } == [
          "TearingDownOnPurpose.test2LeaksASleeper",
          "TearingDownOnPurpose.test7SleepsOnAnOldTimeline",
        ])
      #expect(output.contains("The sleeper woke."))
    }

    private func line(marked mark: String) throws -> Int {
      try TestSupport.line(marked: mark, in: "FailingOnPurpose.swift")
    }
  }
#endif
