/// The runtime outside a simulation. The system runs the work, and this watches the whole process.
///
/// It cannot tell one test's work from another's, so it waits for all of it, and limits each wait
/// in real time. Work runs on many threads at once, so what arrives during a step is held back and
/// then accepted in a fixed order.
final class ObservedRuntime: Runtime, RaceOrder {
  /// A request that was sent in a step passes a few queues before it arrives here, and nothing shows
  /// that it is on its way. So before a step is cut short, the shared queues are let run this many
  /// rounds, which is far more than any request needs. A later one is still answered, but out of order.
  private static let roundsForLateRequests = 100

  let timeouts: Timeouts
  let activeGoals: ActiveGoals
  private let arrivals = ArrivalSorter()
  private let isCuttingStepShort = Locked(false)

  init(reporter: FailureReporter) {
    timeouts = Timeouts(reporter: reporter)
    activeGoals = ActiveGoals(timeouts: timeouts)
  }

  // MARK: Moving time

  func begin(_ goal: Goal) { activeGoals.add(goal) }

  func pursue(_ goal: Goal, isolation: isolated (any Actor)?) async -> Goal.Outcome {
    guard goal.isRun || !timeouts.hasGivenUpOnWork else { return .cancelled }
    return await EventLoop(for: goal, in: self).run(isolation: isolation)
  }

  func end(_ goal: Goal) {
    activeGoals.remove(goal)
    acceptRequestsUnlessStepWillEnd()
  }

  func pursueBlocking(_ goal: Goal, while goesOn: () -> Bool) -> Goal.Outcome {
    activeGoals.nest { depth in
      acceptAllRequests()
      return RepeatGuard.judge(nesting: depth).map(Goal.Outcome.failed)
        ?? EventLoop(for: goal, in: self).runWithoutWaiting(while: goesOn)
    }
  }

  func goalsMayProceed() { activeGoals.announceChange() }

  func holdTime(for reason: String) -> @Sendable () -> Void {
    let id = activeGoals.hold(for: reason)
    return { [self] in
      activeGoals.release(hold: id)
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
    // If some thread never stops, every test would otherwise wait for the whole limit at its end.
    if process.hasEndlessWork { watch(wait, for: .endlessWork) }
    guard case .givenUp = await wait.outcomeEvenIfCancelled(), !timeouts.limits.isBusySet else {
      return
    }
    process.noteEndlessWork()
  }

  // MARK: Arrivals

  var races: (any RaceOrder)? { self }

  var waitingArrivals: [Arrival] { arrivals.contents }

  func admit(_ arrival: Arrival) {
    guard case .request(let senders) = arrival.kind else { return arrivals.add(arrival) }
    guard activeGoals.willEndStep else {
      _ = arrival.accept()
      return
    }
    // Code that polls or blocks for its answer would keep the step from ending, so the wait has a
    // limit.
    let accepted = Wait<Void>()
    arrivals.add(
      Arrival(kind: arrival.kind, key: arrival.key) { [activeGoals] in
        accepted.answer(())
        activeGoals.noteWork()
        return arrival.accept()
      })
    watch(accepted, for: .endOfStep(senders: senders)).whenEnded { [self] outcome in
      guard case .givenUp(let timeout) = outcome else { return }
      if case .blocking = timeout.cause { acceptAllRequests() } else { cutStepShort() }
    }
    activeGoals.announceChange()
    // The goal may have ended just now.
    acceptRequestsUnlessStepWillEnd()
  }

  @discardableResult
  func acceptRequests() -> Bool { arrivals.acceptRequests() }

  func endStep() { arrivals.acceptLines(andEvents: true) }

  func acceptLines() { arrivals.acceptLines(andEvents: false) }

  var keyOfLineAwaitedByCaller: String? { arrivals.keyOfLineAwaitedByCaller }

  private func acceptRequestsUnlessStepWillEnd() {
    if !activeGoals.willEndStep { acceptAllRequests() }
  }

  /// Answers the waiting requests although the process has not become idle.
  ///
  /// Other tests may be what keeps it busy, and more of this test's requests may be queued behind their
  /// work. So the shared queues first get to run, for as long as they make any progress.
  private func cutStepShort() {
    guard !isCuttingStepShort.replace(with: true) else { return }
    let (queuesHaveRun, count, round) = (Wait<Void>(), Locked(0), arrivals.round)
    watch(queuesHaveRun, for: .queuedWork { count.value }).whenEnded { [self] _ in
      isCuttingStepShort.replace(with: false)
      acceptRequestsInTurn(ifStillIn: round)
    }
    Task.detached { [arrivals] in
      while count.value < Self.roundsForLateRequests, arrivals.round == round,
        !queuesHaveRun.hasEnded
      {
        await MainActor.run { count.withLock { $0 += 1 } }
      }
      queuesHaveRun.answer(())
    }
  }

  /// Accepts the waiting requests, each once the user's closures for the one before it have returned.
  private func acceptRequestsInTurn(ifStillIn round: Int) {
    // If the step has ended meanwhile, the requests that wait now have limits of their own.
    guard arrivals.round == round, acceptRequests(), let ahead = arrivals.requestAhead else {
      return
    }
    // A closure that waits for the next request would never return, so this wait has a limit too.
    watch(ahead, for: .endOfStep(senders: [])).whenEnded { [self] _ in
      acceptRequestsInTurn(ifStillIn: round + 1)
    }
  }
}
