import Foundation
import Testing

/// Runs code as it is written in virtual time, with a mocked network, and with nothing injected.
///
/// A simulation owns the tasks, dispatch blocks and threads that its closure starts. It runs them one
/// at a time, and moves time only when all of them wait. It is experimental on Apple's platforms.
public enum Simulation {
  /// The timeline of the simulation that the caller is in. Outside one, this fails the test.
  public static var timeline: Timeline {
    if let timeline = Timeline.simulated { return timeline }
    let site =
      Test.current.map { CallSite($0.sourceLocation) } ?? CallSite(#fileID, #filePath, #line)
    let timeline = Timeline(fileID: site.fileID, filePath: site.filePath, line: site.line)
    timeline.reporter.fail(
      """
      Simulation.timeline was used outside a simulation.

      Add the trait .simulated to the test, or use it inside Simulation.run { … }.
      """)
    return timeline
  }

  /// Runs `body` in a simulation, in which time jumps to the next event whenever all work waits.
  ///
  /// A mock that is made inside joins the timeline. When `body` returns, the tasks that are left are
  /// cancelled. If it cannot finish, the test fails, and this throws an error that ends the test.
  ///
  /// It is one launch of the app on `device`, or else on a new device. It starts at `start`, or else
  /// at the device's date, which on a new one is `Timeline.defaultStart`.
  @discardableResult
  public static func run<Value>(
    on device: Device? = nil, start: Date? = nil, limits: Timeline.Limits = Timeline.Limits(),
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: @escaping (Timeline) async throws -> Value
  ) async throws -> Value {
    noteIfNotExplored(at: CallSite(fileID, filePath, line))
    let result = Locked<Value?>(nil)
    // The caller is suspended while the body runs, so they never touch its captures together.
    let work = UncheckedSendable { _ = result.replace(with: try await body($0)) }
    try await perform(
      on: device, start: start, limits: limits, at: CallSite(fileID, filePath, line)
    ) { try await work.value($0) }
    guard let value = result.value else { throw CancellationError() }
    return value
  }

  /// Runs a `body` that awaits nothing in a simulation, without blocking the `async` caller.
  @discardableResult
  public static func run<Value>(
    on device: Device? = nil, start: Date? = nil, limits: Timeline.Limits = Timeline.Limits(),
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: @escaping (Timeline) throws -> Value
  ) async throws -> Value {
    try await run(
      on: device, start: start, limits: limits, fileID: fileID, filePath: filePath, line: line
    ) { timeline async throws in
      _ = isolation  // Capturing it keeps the closure on the caller's actor.
      return try body(timeline)
    }
  }

  /// Runs a synchronous `body` in a simulation, on the calling thread.
  ///
  /// The other work runs, and time moves, whenever `body` blocks: in a wait, a sleep, a run loop or
  /// the timeline's `advance`.
  @discardableResult
  public static func run<Value>(
    on device: Device? = nil, start: Date? = nil, limits: Timeline.Limits = Timeline.Limits(),
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: (Timeline) throws -> Value
  ) throws -> Value {
    let site = CallSite(fileID, filePath, line)
    if let problem = SupportCheck.problem { throw stop(problem, at: site) }
    noteIfNotExplored(at: site)
    var result: Value?
    let end = performInPlace(on: device, start: start, limits: limits, at: site) {
      result = try body($0)
    }
    try conclude(end, at: site)
    guard let result else { throw CancellationError() }
    return result
  }

  /// Returns how the run ended, and what `body` threw.
  static func performInPlace(
    on device: Device? = nil, start: Date? = nil, limits: Limits = Limits(), at site: CallSite,
    _ body: (Timeline) throws -> Void
  ) -> (outcome: SimulatedRun.Outcome, thrown: (any Error)?) {
    let testRun = TestRun()
    defer { testRun.end(as: .simulation) }
    return TestRun.$scoped.bind(testRun) {
      let run = SimulatedRun(on: device, start: start, limits: limits, choices: nil, at: site)
      return (run.perform(inPlace: { try body(run.timeline) }), run.thrown)
    }
  }

  static func perform(
    on device: Device? = nil, start: Date?, limits: Limits, at site: CallSite,
    around: (TestRun, @Sendable () async throws -> Void) async throws -> Void = { try await $1() },
    _ body: @escaping @Sendable (Timeline) async throws -> Void
  ) async throws {
    if let problem = SupportCheck.problem { throw stop(problem, at: site) }
    let testRun = TestRun()
    defer { testRun.end(as: .simulation) }
    try await around(testRun) {
      let end = await TestRun.$scoped.withValue(testRun) {
        let run = SimulatedRun(on: device, start: start, limits: limits, choices: nil, at: site)
        return (
          await run.perform { [timeline = run.timeline] in try await body(timeline) }, run.thrown
        )
      }
      try conclude(end, at: site)
    }
  }

  private static let hasNotedExploration = Locked(false)

  /// A closure may return a value and change what it captures, so only the user can have it run again.
  private static func noteIfNotExplored(at site: CallSite) {
    guard SeedPlan.Settings.ofProcess.asksForExploration, World.current == nil,
      !hasNotedExploration.replace(with: true)
    else { return }
    printNote(
      "UNDERSTUDY_EXPLORE does not apply to Simulation.run, as at \(site), so such tests run once. "
        + "Use the trait .simulated, SimulatedTestCase or Simulation.explore.")
  }

  private static func conclude(
    _ end: (outcome: SimulatedRun.Outcome, thrown: (any Error)?), at site: CallSite
  ) throws {
    switch end.outcome {
    case .finished: if let error = end.thrown { throw error }
    case .cancelled: throw CancellationError()
    case .failed(let message): throw stop(message, at: site)
    }
  }

  private static func stop(_ message: String, at site: CallSite) -> any Error {
    FailureReporter("Simulation", at: site).failAndStop(message)
  }
}
