#if compiler(>=6.1)
  import Foundation
  import Testing

  /// Runs each test in a simulation of its own. Write it as `.simulated`, on a test or a suite.
  public struct SimulatedTrait: TestTrait, SuiteTrait, TestScoping {
    /// On a suite, it applies to each test inside.
    public var isRecursive: Bool { true }

    /// Runs one test case, with its suite's initializer, as `Simulation.run` does.
    public func provideScope(
      for test: Test, testCase: Test.Case?, performing function: @Sendable () async throws -> Void
    ) async throws {
      guard Timeline.simulated == nil else { return try await function() }
      let function = BorrowedFunction(function)
      try await Simulation.perform(
        start: Timeline.defaultStart, limits: Limits(), at: CallSite(test.sourceLocation),
        around: { try await $0.attachingTranscripts(ifFailing: test, $1) },
        { _ in try await function() })
    }
  }

  extension Trait where Self == SimulatedTrait {
    /// Runs the test in a simulation: its tasks, clocks and sessions need no injection.
    public static var simulated: Self { Self() }
  }
#endif
