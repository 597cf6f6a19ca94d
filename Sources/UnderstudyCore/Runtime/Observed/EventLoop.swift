/// Carries out a goal's steps outside a simulation, where the system runs the work.
///
/// Sendable because its caller waits whenever the main thread uses it.
final class EventLoop: @unchecked Sendable {
  private let goal: Goal
  private let runtime: ObservedRuntime
  private let activeGoals: ActiveGoals
  /// The next step, if the main thread has taken it from the goal but left it for the caller's
  /// thread.
  private var takenStep: Goal.Step?

  init(for goal: Goal, in runtime: ObservedRuntime) {
    (self.goal, self.runtime, activeGoals) = (goal, runtime, runtime.activeGoals)
  }

  /// Waits until the work is idle, fires the next event, and begins again.
  func run(isolation: isolated (any Actor)?) async -> Goal.Outcome {
    // A fire date that was set from the real clock is read now, before real time passes in the wait
    // for idle.
    goal.reconcile()
    var isIdle = goal.hasPaused
    while !Task.isCancelled {
      if !isIdle, let ending = await waitForIdle(isolation: isolation) { return ending }
      isIdle = false
      // Answering requests starts more work, so the step is not over yet.
      if runtime.acceptRequests() { continue }
      PendingRealDelays.pointOut(to: runtime.timeouts.reporter)
      switch nextStep() {
      case .end(let outcome): return outcome
      case .fire(let event) where needsMainThread(event):
        let fired = await onMainThread { self.fire(event) }.outcome(isolation: isolation)
        if let ending = ending(after: fired, of: event) { return ending }
      case .fire(let event):
        fire(event)
        goal.agenda.stopFiring()
      default:
        if let ending = await waitForNewEvent(isolation: isolation) { return ending }
      }
    }
    return .cancelled
  }

  /// Fires one event after the other, and waits for no work.
  func runWithoutWaiting(while goesOn: () -> Bool) -> Goal.Outcome {
    PendingRealDelays.pointOut(to: runtime.timeouts.reporter)
    defer { goal.agenda.stopFiring() }
    while true {
      switch takenStep.take() ?? nextStep() {
      case .end(.paused) where goesOn(): continue
      case .end(let outcome): return outcome
      case .fire(let event) where needsMainThread(event):
        let fired = onMainThread { self.fireEventsOfMainThread(from: event) }.block()
        if let ending = ending(after: fired, of: event) { return ending }
      case .fire(let event):
        goal.agenda.resumeFiring()
        fire(event)
      default: return .reached
      }
    }
  }

  // MARK: Firing

  private func nextStep() -> Goal.Step {
    var isReconciled = false
    while true {
      runtime.endStep()
      switch goal.nextStep(isReconciled: isReconciled) {
      case .reconcile:
        goal.reconcile()
        isReconciled = true
      case .discard: continue
      case let step: return step
      }
    }
  }

  private func fire(_ event: Event) {
    event.action?()
    // Only the events of `run` restart the waits for an answer, because only `run` has a limit on
    // how many it fires.
    if goal.isRun { runtime.timeouts.noteStep() }
  }

  private func needsMainThread(_ event: Event) -> Bool {
    event.options.has(.onMain) && !MainThread.isCurrent
  }

  private func onMainThread(_ work: @escaping () -> Void) -> Wait<Void> {
    let agenda = goal.agenda
    agenda.stopFiring()
    return runtime.onMainThread {
      agenda.resumeFiring()
      work()
      agenda.stopFiring()
    }
  }

  /// Fires consecutive main-thread events in one visit to that thread. No wait for idle lies
  /// between them.
  private func fireEventsOfMainThread(from first: Event) {
    var step = Goal.Step.fire(first)
    while case .fire(let event) = step, event.options.has(.onMain) {
      fire(event)
      step = nextStep()
    }
    takenStep = step
  }

  // MARK: Waiting. Each function returns how the goal ends, or nil if it goes on.

  private func waitForIdle(isolation: isolated (any Actor)?) async -> Goal.Outcome? {
    while !Task.isCancelled {
      let (wait, generation, hold) = activeGoals.turn(of: goal)
      // If another goal is ahead, its own limits end this wait. Only a hold on time needs a limit
      // here.
      if let wait, hold != nil { runtime.watch(wait, for: .work()) }
      switch await (wait ?? runtime.idle()).outcome(isolation: isolation) {
      case .answered: if wait == nil, activeGoals.generation == generation { return nil }
      case .cancelled: return .cancelled
      case .givenUp(let timeout):
        return giveUp(hold.map(BusyReason.realWork) ?? timeout.busyReason ?? .running, timeout)
      }
    }
    return .cancelled
  }

  private func waitForNewEvent(isolation: isolated (any Actor)?) async -> Goal.Outcome? {
    let change = activeGoals.nextChange()
    if !runtime.waitingArrivals.isEmpty || goal.canProceed { change.answer(()) }
    switch await runtime.watch(change, for: .body).outcome(isolation: isolation) {
    case .answered: return nil
    case .cancelled: return .cancelled
    case .givenUp(let timeout):
      if let reason = timeout.busyReason { return giveUp(reason, timeout) }
      return .failed(
        (
          "The timeline is stuck at \(goal.agenda.elapsed.readable): run is still waiting, and "
            + "\(goal.reasonForNoEvent).",
          """
          Gave up after \(timeout.limit.readable) of real time (timeline.limits.stuck).
          The code may be waiting on a real clock, or on a mock that has no timeline.
          Pass timeline.clock to the code, and make each mock with timeline: timeline.
          If it calls Task.sleep and takes no clock, use Simulation.run (UnderstudySimulation).
          """
        ))
    }
  }

  private func ending(after fired: Wait<Void>.Outcome, of event: Event) -> Goal.Outcome? {
    guard case .givenUp(let timeout) = fired else { return nil }
    return .failed(
      (
        "\"\(event.label.text)\" must fire on the main thread, which stayed blocked for "
          + "\(timeout.limit.readable) of real time.",
        "Advance the timeline from the main thread, or do not block that thread."
      ))
  }

  private func giveUp(_ reason: BusyReason, _ timeout: WaitTimeout) -> Goal.Outcome {
    runtime.timeouts.hasGivenUpOnWork = true
    return .failed(
      (
        "The timeline cannot move on from \(goal.agenda.elapsed.readable): after "
          + "\(timeout.limit.readable) of real time, \(reason.description).", reason.fix
      ))
  }
}
