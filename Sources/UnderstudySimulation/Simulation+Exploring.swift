import Foundation

extension Simulation {
  /// Runs a test many times, each in a fresh simulation whose seed also varies the order of tasks.
  ///
  /// In all else it is `Timeline.explore`: the first run is the plain one, and the first failure is
  /// shrunk and reported once. A seed of task order belongs to one build of the code.
  @discardableResult
  public static func explore(
    runs: Int = 100, seeds: Exploration.Seeds = .fixed, start: Date = Timeline.defaultStart,
    limits: Timeline.Limits = Timeline.Limits(), isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: @escaping (Timeline) async throws -> Void
  ) async -> Exploration {
    await exploration(
      SeedPlan.make(runs: runs, seeds: seeds), start, limits, CallSite(fileID, filePath, line)
    )
    .explore(handingOver(body))
  }

  /// Explores a `body` that awaits nothing, from an `async` test.
  ///
  /// On the main actor, `body` runs as a synchronous test does, so the main queue is served while it
  /// waits for an expectation or runs the run loop.
  @discardableResult
  public static func explore(
    runs: Int = 100, seeds: Exploration.Seeds = .fixed, start: Date = Timeline.defaultStart,
    limits: Timeline.Limits = Timeline.Limits(), isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: @escaping (Timeline) throws -> Void
  ) async -> Exploration {
    await explore(
      body,
      in: exploration(
        SeedPlan.make(runs: runs, seeds: seeds), start, limits, CallSite(fileID, filePath, line)))
  }

  /// Explores a synchronous `body`, on the calling thread.
  ///
  /// The other work runs, and time moves, whenever `body` blocks: in a wait, a sleep, a run loop or
  /// the timeline's `advance`.
  @discardableResult
  public static func explore(
    runs: Int = 100, seeds: Exploration.Seeds = .fixed, start: Date = Timeline.defaultStart,
    limits: Timeline.Limits = Timeline.Limits(),
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: (Timeline) throws -> Void
  ) -> Exploration {
    exploration(
      SeedPlan.make(runs: runs, seeds: seeds), start, limits, CallSite(fileID, filePath, line)
    )
    .explore(inPlace: body)
  }

  /// Replays the run that a failed exploration named, and shrinks and reports it if it fails.
  @discardableResult
  public static func explore(
    seed: UInt64, start: Date = Timeline.defaultStart, limits: Timeline.Limits = Timeline.Limits(),
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: @escaping (Timeline) async throws -> Void
  ) async -> Exploration {
    await exploration(
      .success(SeedPlan(replaying: seed)), start, limits, CallSite(fileID, filePath, line)
    )
    .explore(handingOver(body))
  }

  /// Replays one run of a `body` that awaits nothing, from an `async` test.
  @discardableResult
  public static func explore(
    seed: UInt64, start: Date = Timeline.defaultStart, limits: Timeline.Limits = Timeline.Limits(),
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: @escaping (Timeline) throws -> Void
  ) async -> Exploration {
    await explore(
      body,
      in: exploration(
        .success(SeedPlan(replaying: seed)), start, limits, CallSite(fileID, filePath, line)))
  }

  /// Replays one run of a synchronous `body`, on the calling thread.
  @discardableResult
  public static func explore(
    seed: UInt64, start: Date = Timeline.defaultStart, limits: Timeline.Limits = Timeline.Limits(),
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: (Timeline) throws -> Void
  ) -> Exploration {
    exploration(
      .success(SeedPlan(replaying: seed)), start, limits, CallSite(fileID, filePath, line)
    )
    .explore(inPlace: body)
  }

  private static func exploration(
    _ seeds: SeedPlan.OrMisuse, _ start: Date, _ limits: Limits, _ site: CallSite
  ) -> SimulatedExploration {
    SimulatedExploration(
      .closure(of: "Simulation"), seeds: seeds, start: start, limits: limits, at: site)
  }

  private static func explore(
    _ body: @escaping (Timeline) throws -> Void, in exploration: SimulatedExploration,
    isolation: isolated (any Actor)? = #isolation
  ) async -> Exploration {
    guard isolation is MainActor else {
      return await exploration.explore(
        handingOver { timeline in
          _ = isolation  // Capturing it keeps the closure on the caller's actor.
          try body(timeline)
        })
    }
    let body = UncheckedSendable(body)
    return await exploration.explore(onMainThread: { try body.value($0) })
  }

  /// The caller is suspended while the runs go on, one at a time, so nothing shares `body`.
  private static func handingOver(_ body: @escaping (Timeline) async throws -> Void)
    -> @Sendable (Timeline) async throws -> Void
  {
    let body = UncheckedSendable(body)
    return { try await body.value($0) }
  }
}
