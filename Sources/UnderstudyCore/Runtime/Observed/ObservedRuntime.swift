/// The runtime outside a simulation. The system runs the work, and this watches the whole process.
///
/// It cannot tell one test's work from another's, so it waits for all, and limits each wait in real
/// time. Work runs on many threads at once, so what arrives within a step waits in an inbox.
final class ObservedRuntime: Runtime, RaceOrder {
  /// How often the main queue and the pool turn over before a step is cut short.
  private static let turnovers = 100

  let timeouts: Timeouts
  let movers: TimeMovers
  private let inbox = Inbox()
  private let isCuttingStepShort = Locked(false)

  init(reporter: FailureReporter) {
    timeouts = Timeouts(reporter: reporter)
    movers = TimeMovers(timeouts: timeouts)
  }

  // MARK: Moving time

  func begin(_ goal: Goal) { movers.add(goal) }

  func pursue(_ goal: Goal, isolation: isolated (any Actor)?) async -> Goal.Outcome {
    guard goal.isRun || !timeouts.hasGivenUpOnWork else { return .cancelled }
    return await EventLoop(for: goal, in: self).run(isolation: isolation)
  }

  func end(_ goal: Goal) {
    movers.remove(goal)
    acceptRequestsUnlessStepWillEnd()
  }

  func pursueBlocking(_ goal: Goal, while goesOn: () -> Bool) -> Goal.Outcome {
    movers.nest { depth in
      acceptAllRequests()
      return RepeatGuard.judge(nesting: depth).map(Goal.Outcome.failed)
        ?? EventLoop(for: goal, in: self).runWithoutWaiting(while: goesOn)
    }
  }

  func goalsMayProceed() { movers.announceChange() }

  func holdTime(for reason: String) -> @Sendable () -> Void {
    let id = movers.hold(for: reason)
    return { [self] in
      movers.release(hold: id)
      acceptRequestsUnlessStepWillEnd()
    }
  }

  // MARK: Waiting

  func idle() -> Wait<Void> {
    let wait = Wait<Void>()
    let withdraw = ProcessMonitor.shared.whenIdle { wait.answer(()) }
    wait.whenEnded { _ in withdraw() }
    return watch(wait, for: .work())
  }

  @discardableResult
  func watch<Value>(_ wait: Wait<Value>, for reason: WaitReason) -> Wait<Value> {
    if case .test = reason { timeouts.cancelWithTest(wait) }
    timeouts.setDeadline(of: wait, for: reason)
    return wait
  }

  func onMainThread(_ action: @escaping () -> Void) -> Wait<Void> {
    let (started, finished) = (Wait<Void>(), Wait<Void>(isCancellable: false))
    started.whenEnded { if case .givenUp = $0 { finished.end($0) } }
    MainThread.enqueue {
      guard started.answer(()) else { return }
      action()
      finished.answer(())
    }
    watch(started, for: .work())
    return finished
  }

  func takeIn(_ action: @escaping @Sendable () -> Void) { action() }

  var blockedWork: String? { nil }

  func awaitIdle() async {
    let (wait, process) = (idle(), ProcessMonitor.shared)
    // Beside a thread that never stops, each test would otherwise end with the whole limit.
    if process.hasEndlessWork { watch(wait, for: .endlessWork) }
    guard case .givenUp = await wait.outcomeEvenIfCancelled(), !timeouts.limits.isBusySet else {
      return
    }
    process.noteEndlessWork()
  }

  // MARK: Arrivals

  var races: (any RaceOrder)? { self }

  var waitingArrivals: [Arrival] { inbox.contents }

  func admit(_ arrival: Arrival) {
    guard case .request(let senders) = arrival.kind else { return inbox.add(arrival) }
    guard movers.willEndStep else {
      _ = arrival.accept()
      return
    }
    // Code that polls or blocks for its answer would never let the step end.
    let accepted = Wait<Void>()
    inbox.add(
      Arrival(kind: arrival.kind, key: arrival.key) { [movers] in
        accepted.answer(())
        movers.noteWork()
        return arrival.accept()
      })
    watch(accepted, for: .endOfStep(senders: senders)).whenEnded { [self] outcome in
      guard case .givenUp(let timeout) = outcome else { return }
      if case .blocking = timeout.cause { acceptAllRequests() } else { cutStepShort() }
    }
    movers.announceChange()
    // The goal may have ended just now.
    acceptRequestsUnlessStepWillEnd()
  }

  @discardableResult
  func acceptRequests() -> Bool { inbox.acceptRequests() }

  func endStep() { inbox.acceptLines(andEvents: true) }

  func acceptLines() { inbox.acceptLines(andEvents: false) }

  var keyOfLineAwaitedByCaller: String? { inbox.keyOfLineAwaitedByCaller }

  private func acceptRequestsUnlessStepWillEnd() { if !movers.willEndStep { acceptAllRequests() } }

  /// What keeps the step from ending may be other tests' work, with a request of this test's queued
  /// behind it. So the queues turn over first, for as long as they move at all.
  private func cutStepShort() {
    guard !isCuttingStepShort.replace(with: true) else { return }
    let (turnedOver, count, round) = (Wait<Void>(), Locked(0), inbox.round)
    watch(turnedOver, for: .queuedWork { count.value }).whenEnded { [self] _ in
      isCuttingStepShort.replace(with: false)
      // If the step has ended meanwhile, the requests that wait now have limits of their own.
      guard inbox.round == round else { return }
      acceptRequests()
      // One that runs a closure of the user's goes on elsewhere, and the next must not overtake it.
      if inbox.hasRequestsDue { cutStepShort() }
    }
    Task.detached { [inbox] in
      while count.value < Self.turnovers, inbox.round == round, !turnedOver.hasEnded {
        await MainActor.run { count.withLock { $0 += 1 } }
      }
      turnedOver.answer(())
    }
  }
}
