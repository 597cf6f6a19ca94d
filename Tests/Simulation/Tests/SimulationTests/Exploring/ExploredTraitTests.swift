#if compiler(>=6.1)
  import Foundation
  import TestSupport
  import Testing
  import UnderstudySimulation

  /// Checks, once a test has ended, that it ran as often as its tag says, each time with another seed.
  private struct CountingRuns: SuiteTrait, TestTrait, TestScoping {
    @TaskLocal static var seeds: Locked<[UInt64?]>?

    var isRecursive: Bool { true }

    func provideScope(
      for test: Test, testCase: Test.Case?, performing function: @Sendable () async throws -> Void
    ) async throws {
      let seeds = Locked<[UInt64?]>([])
      try await Self.$seeds.withValue(seeds) { try await function() }
      let count = test.tags.contains(.runsOnce) ? 1 : test.tags.contains(.runsTwice) ? 2 : 4
      #expect(seeds.value.count == count && Set(seeds.value).count == count)
    }
  }

  extension Tag {
    @Tag static var runsOnce: Self
    @Tag static var runsTwice: Self
  }

  @Suite(CountingRuns(), .explored(runs: 4)) struct ExploredTraitTests {
    private let log = Log()

    init() { CountingRuns.seeds?.withLock { $0.append(Timeline.simulated?.seed) } }

    @Test func aSynchronousTestHasANewSuiteInEachRun() {
      log.add("ran")
      #expect(log.lines == ["ran"] && Date() == Timeline.defaultStart)
    }

    @MainActor @Test(arguments: [1, 3600]) func eachCaseIsExplored(seconds: Int) async throws {
      try await Task.sleep(for: .seconds(seconds))
      MainActor.assertIsolated()
      #expect(Simulation.timeline.elapsed == .seconds(seconds))
    }

    @Test(.tags(.runsTwice), .explored(runs: 2)) func theNearestTraitDecides() {}

    @Test(.simulated) func simulatedLeavesATestExplored() {}

    @Test(.tags(.runsOnce), .notSimulated) func aTestCanOptOut() {
      #expect(Timeline.simulated == nil)
    }

    @Test func aTaskThatThePlainRunParksTooIsNoFailure() async {
      Task { await Parking().park() }
      await Simulation.timeline.settle()
    }
  }

  @Suite struct ExploredTraitMisuseTests {
    @Test func noRunsAtAllIsRefused() async throws {
      let test = try #require(Test.current)
      let found = try await failures {
        try await SimulatedTrait.explored(runs: 0).provideScope(for: test, testCase: nil) {}
      }
      found.expectOne("The number of runs is 0. Pass one or more.", line: test.sourceLocation.line)
    }
  }
#endif
