#if compiler(>=6.1)
  import Foundation
  import Testing

  /// Runs each test in a simulation of its own, or in many. Write it as `.simulated`, `.explored` or
  /// `.notSimulated`, on a test or a suite.
  ///
  /// The one nearest to the test decides, save that `.simulated` leaves an explored test explored.
  public struct SimulatedTrait: TestTrait, SuiteTrait, TestScoping {
    fileprivate enum Mode: Equatable {
      case notSimulated, simulated
      case explored(runs: Int)
    }

    /// Ends when the test that was last in line has been explored.
    private static let lastInLine = Locked<Wait<Void>?>(nil)

    fileprivate let mode: Mode

    /// On a suite, it applies to each test inside.
    public var isRecursive: Bool { true }

    /// Runs one test case, with its suite's initializer, as `Simulation.run` or `explore` does.
    public func provideScope(
      for test: Test, testCase: Test.Case?, performing function: @Sendable () async throws -> Void
    ) async throws {
      // The outermost trait acts for all of them.
      let modes = test.traits.compactMap { ($0 as? Self)?.mode }
      let nearest = (modes.isEmpty ? [mode] : modes).reversed().prefix { $0 != .notSimulated }
      guard !nearest.isEmpty, Timeline.simulated == nil else { return try await function() }
      let runs = nearest.compactMap { if case .explored(let runs) = $0 { runs } else { nil } }.first
      let (function, site) = (BorrowedFunction(function), CallSite(test.sourceLocation))
      guard let seeds = SeedPlan.ofTest(runs: runs) else {
        return try await Simulation.perform(
          start: nil, limits: Limits(), at: site,
          around: { try await $0.attachingTranscripts(ifFailing: test, $1) },
          { _ in try await function() })
      }
      // Simulations take turns anyway. If explorations did so run by run, all would end last.
      let done = Wait<Void>()
      defer { done.answer(()) }
      _ = await Self.lastInLine.replace(with: done)?.outcome()
      _ = await SimulatedExploration(.wholeTest, seeds: seeds, at: site).explore { _ in
        try await function()
      }
    }
  }

  extension Trait where Self == SimulatedTrait {
    /// Runs the test in a simulation: its tasks, clocks and sessions need no injection.
    ///
    /// With the environment variable `UNDERSTUDY_EXPLORE` set to a number, the test is explored for that
    /// many runs.
    public static var simulated: Self { Self(mode: .simulated) }

    /// Runs the test in 100 simulations, whose seeds vary the order of its work.
    public static var explored: Self { .explored(runs: 100) }

    /// Runs the test in that many simulations, each with a new instance of its suite.
    ///
    /// The first run is the plain one. The first failure is shrunk, and reported once with its seed.
    /// `UNDERSTUDY_EXPLORE` overrides `runs`, and `UNDERSTUDY_SEED` replays one run.
    public static func explored(runs: Int) -> Self { Self(mode: .explored(runs: runs)) }

    /// Runs the test in real time, although its suite is simulated or explored.
    public static var notSimulated: Self { Self(mode: .notSimulated) }
  }
#endif
