import Foundation

extension Timeline {
  /// Runs a test many times, each on a fresh timeline whose seed varies delays, ties and faults.
  ///
  /// The first run is the plain one. Time jumps whenever `body` waits, as in `run`. At the first
  /// failed assertion or thrown error, exploration stops, shrinks the case to the fewest and
  /// smallest departures from the plain run, and reports it once. Make every mock inside `body`.
  /// Shrinking stops after 2,000 runs or 30 s of real time, and says so.
  ///
  /// The environment variable `UNDERSTUDY_SEED` overrides the seeds: a number replays that run, and
  /// `fresh` tries new ones. To vary the order of tasks too, use `Simulation.explore`.
  @discardableResult
  public static func explore(
    runs: Int = 100, seeds: Exploration.Seeds = .fixed, start: Date = Timeline.defaultStart,
    limits: Limits = Limits(), isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: @escaping (Timeline) async throws -> Void
  ) async -> Exploration {
    await explore(
      SeedPlan.make(runs: runs, seeds: seeds), start: start, limits: limits,
      at: CallSite(fileID, filePath, line), UncheckedSendable(body))
  }

  /// Replays the run that a failed exploration named, and shrinks and reports it if it fails.
  @discardableResult
  public static func explore(
    seed: UInt64, start: Date = Timeline.defaultStart, limits: Limits = Limits(),
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: @escaping (Timeline) async throws -> Void
  ) async -> Exploration {
    await explore(
      .success(SeedPlan(replaying: seed)), start: start, limits: limits,
      at: CallSite(fileID, filePath, line), UncheckedSendable(body))
  }

  /// The caller is suspended while the runs go on, one at a time, so nothing shares `body`.
  private static func explore(
    _ seeds: SeedPlan.OrMisuse, start: Date, limits: Limits, at site: CallSite,
    _ body: UncheckedSendable<(Timeline) async throws -> Void>
  ) async -> Exploration {
    await Explorer(.closure(of: "Timeline"), seeds: seeds, limits: limits, at: site).explore {
      run in
      let runtime = ObservedRuntime(reporter: FailureReporter("Timeline", at: site))
      let timeline = Timeline(
        start: start, limits: run.limits, runtime: runtime, choices: run.choices)
      var thrown: (any Error)?
      do {
        try await timeline.run(fileID: site.fileID, filePath: site.filePath, line: site.line) {
          try await body.value(timeline)
        }
      } catch { thrown = error }
      run.finish(on: timeline, throwing: thrown)
      await TestRun.scoped?.windDown()
      timeline.end()
    }
  }

  /// The seed of this explored run. It is zero in the plain run and outside exploration.
  public var seed: UInt64 { choices?.seed ?? 0 }

  /// A number that the seed decides. In the plain run, and outside exploration, the lower bound.
  ///
  /// `label` names the draw in a report. Give draws that threads may race for different labels.
  public func random(in range: ClosedRange<Int>, label: String = "random number") -> Int {
    func value(_ step: UInt64) -> Int { range.lowerBound &+ Int(truncatingIfNeeded: step) }
    let width = UInt64(UInt(bitPattern: range.upperBound &- range.lowerBound))
    return value(
      choices?.uniform(label, through: width) { "\(value($0)) instead of \(value(0))" } ?? 0)
  }

  /// A delay that the seed decides. In the plain run, and outside exploration, the lower bound.
  public func random(
    in range: ClosedRange<Duration>, label: String = "random delay",
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Duration {
    let context = MockContext(kind: .event, of: self)
    let isValid = context.accepts(range, as: "delay", at: CallSite(fileID, filePath, line))
    return isValid ? context.pick(range, for: label) : .zero
  }

  /// True with the given probability. In the plain run, and outside exploration, always false.
  public func chance(
    _ probability: Double, label: String = "chance",
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Bool {
    let context = MockContext(kind: .event, of: self)
    return context.accepts(probability: probability, at: CallSite(fileID, filePath, line))
      && context.happens(probability: probability, label)
  }

  /// Lets the seed of an explored simulation hold ready work back, so that a timer beats it.
  ///
  /// Code often takes a short sleep or timeout for proof that other work has run, which on a busy
  /// machine it may not have. From this call on, work may be late by up to `limit`. Time still never
  /// passes the end of an `advance`, and all work has run when that returns. In the plain run, and
  /// outside an explored simulation, this does nothing.
  public func mayStall(
    upTo limit: Duration,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    guard reporter.accepts(limit, as: "longest stall", at: CallSite(fileID, filePath, line)) else {
      return
    }
    choices?.longestStall = limit > .zero ? limit : nil
  }

  /// A generator, for jitter and shuffles, whose sequence the seed decides.
  ///
  /// In the plain run, and outside exploration, it is `SeededGenerator(seed: 0)`.
  public func makeGenerator(label: String = "generator") -> SeededGenerator {
    SeededGenerator(seed: choices?.uniform(label, through: 0xFFFF) { "sequence \($0)" } ?? 0)
  }
}
