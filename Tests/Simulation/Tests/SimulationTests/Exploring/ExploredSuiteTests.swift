#if os(Linux) && compiler(>=6.3)
  import Foundation
  import TestSupport
  import Testing

  /// Reads what the test frameworks themselves print for the tests in `SuitesThatFail.swift`.
  @Suite(.serialized) struct ExploredSuiteTests {
    private static let swiftTesting = ["--testing-library", "swift-testing", "--filter"]

    private func place(_ mark: String) throws -> String {
      try "SuitesThatFail.swift:\(line(marked: mark, in: "SuitesThatFail.swift")):"
    }

    @Test func swiftTestingGetsOneIssueForEachFlakyTest() async throws {
      let output = try await outputOfTests(Self.swiftTesting + ["ExploredOnPurpose"])
      let issues = output.filter { $0.contains(" recorded an issue") }
      let places = try ["races", "one case", "parks", "synchronous", "cancelled"].map(place)
      #expect(
        issues.count == 5 && places.allSatisfy { place in issues.contains { $0.contains(place) } })
      let known = output.filter { $0.contains(" recorded a known issue") }
      #expect(known.map { $0.contains("hasKnownIssues()") } == [true, true])
      #expect(output.count { $0 == "It ran until it was cancelled." } == 1)
      #expect(output.count { $0.contains("swift test --filter ExploredOnPurpose/") } == 4)
      #expect(output.count { $0.hasPrefix("Understudy: a picture of the run") } == 5)
      #expect(output.count { $0.contains("Attached") && $0.contains(".svg") } == 5)
    }

    @Test func theEnvironmentExploresASimulatedTestAndReplaysItsSeed() async throws {
      let arguments = Self.swiftTesting + ["SimulatedOnPurpose/races"]
      let plain = try await outputOfTests(arguments, exitingWith: 0)
      #expect(plain.filter { $0.hasPrefix("It ran") } == ["It ran with seed 0."])

      let explored = try await outputOfTests(arguments, environment: ["UNDERSTUDY_EXPLORE": "50"])
      let advice = try #require(explored.first { $0.contains("To replay it") })
      let seed = String(advice.drop { $0 != "=" }.dropFirst().prefix(while: \.isNumber))
      #expect(
        advice.hasSuffix(
          "run: UNDERSTUDY_SEED=\(seed) swift test --filter SimulatedOnPurpose/races"))

      let replayed = try await outputOfTests(arguments, environment: ["UNDERSTUDY_SEED": seed])
      #expect(Set(replayed.filter { $0.hasPrefix("It ran") }) == ["It ran with seed \(seed)."])
    }

    @Test func theEnvironmentSaysOnceThatItDoesNotExploreAClosure() async throws {
      let output = try await outputOfTests(
        Self.swiftTesting + ["SynchronousTests/onThePool"],
        environment: ["UNDERSTUDY_EXPLORE": "50"], exitingWith: 0)
      #expect(
        output.filter { $0.hasPrefix("Understudy: ") } == [
          "Understudy: UNDERSTUDY_EXPLORE does not apply to Simulation.run, as at SynchronousTests.swift:9, so "
            + "such tests run once. Use the trait .simulated, SimulatedTestCase or Simulation.explore."
        ])
    }

    #if canImport(XCTest) && os(Linux)
      private func errors(in output: [String]) -> [String] {
        output.filter { $0.contains(": error: ") }.map {
          String($0.split(separator: "/").last ?? "")
        }
      }

      @Test func xcTestGetsEachKindOfFailureOnceWithItsSeed() async throws {
        let output = try await outputOfTests(["SimulationTests.ExploredCaseOnPurpose"])
        let expected = [
          ("asserts", "test1Asserts", "XCTAssertFalse failed"),
          ("times out", "test2TimesOut", "Asynchronous wait failed"),
          ("over-fulfills", "test3OverFulfills", "API violation - multiple calls"),
          ("forgets", "test4ForgetsToWait", "The test never waited for 'done'."),
          ("the class", "test5Throws", "threw error"),
          ("the class", "test6Deadlocks", "The simulation is deadlocked at 0 s"),
        ]
        let errors = errors(in: output)
        try #require(errors.count == expected.count, "\(output.joined(separator: "\n"))")
        for (error, (mark, test, message)) in zip(errors, expected) {
          let start = try
            "\(place(mark)) error: ExploredCaseOnPurpose.\(test) : failed - \(message)"
          #expect(error.hasPrefix(start))
          #expect(output.contains { $0.hasSuffix("--filter ExploredCaseOnPurpose/\(test)") })
        }
        #expect(
          output.contains { $0.contains("Executed 8 tests, with 2 tests skipped and 6 failures") })
      }

      @Test func theEnvironmentExploresASimulatedTestCase() async throws {
        let arguments = ["SimulationTests.SimulatedCaseOnPurpose"]
        _ = try await outputOfTests(arguments, exitingWith: 0)
        let output = try await outputOfTests(arguments, environment: ["UNDERSTUDY_EXPLORE": "50"])
        #expect(
          errors(in: output).count == 1 && output.contains { $0.contains(" of 50, with seed") })
      }

      @Test func aTimeoutInAPlainTestCaseIsReportedOnce() async throws {
        let output = try await outputOfTests(["SimulationTests.PlainCaseOnPurpose"])
        let places = errors(in: output).map { String($0.prefix { $0 != " " }) }
        #expect(try places == ["plain case", "afterwards"].map(place))
        #expect(output.contains("It takes 1 departure from the plain run:"))
      }
    #endif
  }
#endif
