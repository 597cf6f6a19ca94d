import Foundation
import Testing

/// An exploration whose runs are simulations, each on a new device.
struct SimulatedExploration: Sendable {
  private let explorer: Explorer
  private let start: Date?
  private let site: CallSite

  init(
    _ subject: ExploredSubject, seeds: SeedPlan.OrMisuse, start: Date? = nil,
    limits: Limits = Limits(), at site: CallSite
  ) {
    let seeds = SupportCheck.problem.map { .failure(SeedPlan.Misuse(message: $0)) } ?? seeds
    explorer = Explorer(subject, seeds: seeds, limits: limits, at: site)
    (self.start, self.site) = (start, site)
  }

  /// Runs `body` as a task.
  func explore(_ body: @escaping @Sendable (Timeline) async throws -> Void) async -> Exploration {
    await explorer.explore { run in
      let simulation = makeSimulation(for: run)
      let outcome = await simulation.perform { [timeline = simulation.timeline] in
        try await body(timeline)
      }
      finish(run, of: simulation, as: outcome)
    }
  }

  /// Runs `body` on the main thread, as a synchronous test and not as a job of the main queue. So that
  /// queue is served while `body` waits. Other tests get the thread between runs.
  func explore(onMainThread body: @escaping @Sendable (Timeline) throws -> Void) async
    -> Exploration
  {
    await explorer.explore { run in await MainActor.run { perform(run, inPlace: body) } }
  }

  /// Runs `body` on the calling thread, for as long as `isSkipped` is false.
  func explore(inPlace body: (Timeline) throws -> Void, isSkipped: () -> Bool = { false })
    -> Exploration
  {
    let issueFilter = captureIssueFilter()
    return explorer.explore(blocking: { run in
      issueFilter.bind { perform(run, inPlace: body) }
      if isSkipped() { run.makeLast() }
    })
  }

  private func makeSimulation(for run: ExploredRun) -> SimulatedRun {
    SimulatedRun(on: nil, start: start, limits: run.limits, choices: run.choices, at: site)
  }

  private func perform(_ run: ExploredRun, inPlace body: (Timeline) throws -> Void) {
    let simulation = makeSimulation(for: run)
    finish(run, of: simulation, as: simulation.perform(inPlace: { try body(simulation.timeline) }))
  }

  private func finish(_ run: ExploredRun, of simulation: SimulatedRun, as outcome: Ending.Outcome) {
    // A simulation that was abandoned has had no chance to report that itself.
    if case .failed(let message) = outcome, run.capture.failures.isEmpty { run.fail(message) }
    run.finish(
      on: simulation.timeline, throwing: simulation.thrown, taskOrder: simulation.taskOrder,
      begunAt: simulation.begunAt)
    guard case .finished(let waiting?) = outcome else { return }
    let tasks = simulation.taskOrder?.parkedTasks ?? []
    run.didLeaveParked(
      tasks.isEmpty ? ["a task that began after the test had returned"] : tasks,
      failure: Wording.paragraphs(
        "A task waits for ever: the test has returned, and cancelling does not wake it.", waiting,
        "Look for a continuation that is never resumed, or a signal that never comes."))
  }

  /// Swift Testing filters issues only around `async` code. So this enters the filter in a simulation,
  /// which needs no thread from Swift's pool, and takes along the values that the filter binds.
  private func captureIssueFilter() -> TaskLocalValues {
    let values = Locked(TaskLocalValues(of: []))
    guard Test.current != nil, SupportCheck.problem == nil else { return values.value }
    TestRun.$scoped.bind(TestRun()) {
      let simulation = SimulatedRun(on: nil, start: nil, limits: Limits(), choices: nil, at: site)
      _ = simulation.performBlocking {
        let count = TaskLocals.bound.count
        await explorer.collector.hidingIssues {
          values.replace(
            with: TaskLocalValues(of: TaskLocals.bound.dropLast(count).map(\.variable)))
        }
      }
    }
    return values.value
  }
}
