import CUnderstudySimulation

/// The runtime inside a simulation. It hands each goal to the scheduler, and waits for the outcome.
///
/// The scheduler runs one job at a time, so nothing races, idleness is known by counting, and a wait
/// that nothing can end is a deadlock.
final class SimulatedRuntime: Runtime {
  let timeouts: Timeouts
  private let scheduler: Scheduler

  init(_ scheduler: Scheduler, reporter: FailureReporter) {
    (self.scheduler, timeouts) = (scheduler, Timeouts(reporter: reporter))
  }

  private var world: World? {
    scheduler.owner.map { unsafeDowncast($0 as AnyObject, to: World.self) }
  }

  var races: (any RaceOrder)? { nil }

  var blockedWork: String? { scheduler.hasTurn ? world.map(DeadlockReport.list) : nil }

  // MARK: Moving time

  // Time moves only while no job is ready, so it cannot jump while the caller is running.
  func begin(_ goal: Goal) {}
  func end(_ goal: Goal) {}

  func pursue(_ goal: Goal, isolation: isolated (any Actor)?) async -> Goal.Outcome {
    guard !Task.isCancelled else { return .cancelled }
    let wait = start(goal)
    let outcome = await wait.outcome(isolation: isolation)
    return (try? outcome.get()) ?? .cancelled
  }

  func pursueBlocking(_ goal: Goal, while goesOn: () -> Bool) -> Goal.Outcome {
    while true {
      if scheduler.hasTurn, let diagnosis = RepeatGuard.judge(nesting: scheduler.goals.count + 1) {
        return .failed(diagnosis)
      }
      let wait = start(goal)
      if scheduler.hasTurn { world?.runLoops.serve(until: wait) }
      let outcome = (try? wait.block().get()) ?? .cancelled
      guard case .paused = outcome, goesOn() else { return outcome }
    }
  }

  private func start(_ goal: Goal) -> Wait<Goal.Outcome> {
    let (wait, scheduler) = (Wait<Goal.Outcome>(), scheduler)
    // Resuming a task that prefers an executor calls that executor, which is the user's code.
    let needsJob = us_prefers_an_executor()
    scheduler.perform {
      scheduler.goals.pursue(goal) { outcome in
        if needsJob { scheduler.runFirst { wait.answer(outcome) } } else { wait.answer(outcome) }
      }
    }
    wait.whenEnded { outcome in
      if case .cancelled = outcome {
        scheduler.perform { scheduler.goals.finish(goal, as: .cancelled) }
      }
    }
    return wait
  }

  func goalsMayProceed() { if !scheduler.hasTurn { scheduler.post {} } }

  func holdTime(for reason: String) -> @Sendable () -> Void { scheduler.hold(.realWork(reason)) }

  // MARK: Waiting

  func awaitIdle() async {
    let idle = Wait<Void>()
    whenIdle { idle.answer(()) }
    _ = await idle.outcomeEvenIfCancelled()
  }

  @discardableResult
  func watch<Value>(_ wait: Wait<Value>, for reason: WaitReason) -> Wait<Value> {
    switch reason {
    case .test: timeouts.cancelWithTest(wait)
    case .answer(within: .zero?):
      whenIdle { wait.end(.givenUp(WaitTimeout(.noAnswer, after: .zero))) }
    case .answer, .body: giveUpAtDeadlock(wait)
    default: timeouts.setDeadline(of: wait, for: reason)
    }
    return wait
  }

  func onMainThread(_ action: @escaping () -> Void) -> Wait<Void> {
    let finished = Wait<Void>(isCancellable: false)
    let work = {
      action()
      finished.answer(())
    }
    guard let world else {
      MainThread.enqueue(work)
      return finished
    }
    world.queues.submit(to: nil, ifDropped: { finished.end(.cancelled) }, work)
    return finished
  }

  func takeIn(_ action: @escaping @Sendable () -> Void) {
    scheduler.perform { [scheduler] in scheduler.runFirst(action) }
  }

  private func whenIdle(_ action: @escaping () -> Void) {
    scheduler.perform { [scheduler] in scheduler.goals.whenIdle { scheduler.runFirst(action) } }
  }

  private func giveUpAtDeadlock<Value>(_ wait: Wait<Value>) {
    scheduler.perform { [scheduler] in
      let id = scheduler.goals.addWait { wait.end(.givenUp($0)) }
      wait.whenEnded { _ in scheduler.perform { scheduler.goals.removeWait(id) } }
    }
  }
}

extension Scheduler {
  /// Holds time still until the result is called. Any thread may call either.
  func hold(_ kind: TimeHold.Kind) -> @Sendable () -> Void {
    // Only the thread that has the turn touches it.
    let hold = UncheckedSendable(TimeHold(kind))
    perform { self.external.add(hold.value) }
    return { self.perform { self.external.remove(hold.value) } }
  }
}
