/// The runtime inside a simulation. Its scheduler runs one job at a time, so nothing races, idleness
/// is known by counting, and a wait that nothing can end is a deadlock.
final class SimulatedRuntime: Runtime {
  let timeouts: Timeouts
  private let scheduler: Scheduler
  /// How to give up each wait for an answer, by order of beginning.
  private let awaited = Locked((count: 0, giveUps: [Int: @Sendable () -> Void]()))

  init(_ scheduler: Scheduler, reporter: FailureReporter) {
    self.scheduler = scheduler
    timeouts = Timeouts(reporter: reporter)
  }

  func idle() -> Wait<Void> {
    let wait = Wait<Void>()
    _ = scheduler.whenIdle { wait.answer(()) }
    return wait
  }

  func awaitIdle() async { _ = await idle().outcomeEvenIfCancelled() }

  @discardableResult
  func watch<Value>(_ wait: Wait<Value>, for reason: WaitReason) -> Wait<Value> {
    switch reason {
    case .test:
      timeouts.cancelWithTest(wait)
      return wait
    case .answer, .body:
      let id = awaited.withLock { awaited in
        awaited.count += 1
        awaited.giveUps[awaited.count] = {
          wait.end(.givenUp(WaitTimeout(.deadlock, after: .zero)))
        }
        return awaited.count
      }
      wait.whenEnded { [awaited] _ in _ = awaited.withLock { $0.giveUps.removeValue(forKey: id) } }
    default: break
    }
    timeouts.setDeadline(of: wait, for: reason)
    return wait
  }

  /// Gives up the oldest wait for an answer, since none can come.
  func reportDeadlock() { awaited.withLock { $0.giveUps.min { $0.key < $1.key } }?.value() }

  func onMainThread(_ action: @escaping () -> Void) -> Wait<Void> {
    let finished = Wait<Void>(isCancellable: false)
    MainThread.enqueue {
      action()
      finished.answer(())
    }
    return finished
  }

  // Each visit to the caller's actor would be a job of its own.
  func drive(_ loop: some WaitingLoop, isolation: isolated (any Actor)?) async { await drive(loop) }

  private func drive(_ loop: some WaitingLoop) async {
    var outcome: Wait<Void>.Outcome?
    while !Task.isCancelled, let wait = loop.proceed(after: outcome) {
      outcome = await wait.outcome()
    }
  }

  func takeIn(_ action: @escaping @Sendable () -> Void) {
    guard let timeline = scheduler.world?.timeline else { return action() }
    MockContext(kind: .network, of: timeline).schedule(
      after: .zero, label: "real response", options: .silent, action)
  }

  func admit(_ arrival: Arrival) { _ = arrival.accept() }
  func acceptRequests() -> Bool { false }
  func endStep() {}
  var waitingArrivals: [Arrival] { [] }

  /// Trying that lets the tasks of events that are due together race.
  func overlapsWork(ofEvent label: String, choices: Choices) -> Bool {
    let name = "the next event came before the work that it woke"
    return choices.fault(among: [name], probability: 0.5, for: label) != nil
  }

  func explainStuck(at time: Duration, facts: String, after timeout: WaitTimeout) -> Diagnosis {
    (
      "The simulation is deadlocked at \(time.readable): every task waits, and \(facts).\n\n"
        + (scheduler.unfinishedWork ?? ""),
      "Look for a continuation that is never resumed, tasks that wait for each other, or a "
        + "shared task that was cancelled with an earlier simulation."
        + (timeout.cause == .deadlock
          ? "" : "\nGave up after \(timeout.limit.readable) of real time (timeline.limits.stuck).")
    )
  }
}
