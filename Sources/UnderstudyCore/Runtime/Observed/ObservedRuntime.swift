/// The runtime outside a simulation. The system runs the work, and this watches the whole process.
///
/// It cannot tell one test's work from another's, so it waits for all, and limits each wait in real
/// time. Work runs on many threads at once, so what arrives within a step waits in an inbox.
final class ObservedRuntime: Runtime {
  /// How often the main queue and the pool turn over before a step is cut short.
  private static let turnovers = 100

  let timeouts: Timeouts
  private let inbox = Inbox()
  private let isCuttingStepShort = Locked(false)

  init(reporter: FailureReporter) { timeouts = Timeouts(reporter: reporter) }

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

  var runsWhileCallerBlocks: Bool { false }

  func driveBlocking(_ loop: some WaitingLoop) { loop.runBlocking() }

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

  func drive(_ loop: some WaitingLoop, isolation: isolated (any Actor)?) async {
    var outcome: Wait<Void>.Outcome?
    while !Task.isCancelled, let wait = loop.proceed(after: outcome) {
      outcome = await wait.outcome(isolation: isolation)
    }
  }

  func takeIn(_ action: @escaping @Sendable () -> Void) { action() }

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

  var waitingArrivals: [Arrival] { inbox.contents }

  func admit(_ arrival: Arrival) {
    guard case .request(let senders) = arrival.kind else { return inbox.add(arrival) }
    // Code that polls or blocks for its answer would never let the step end.
    let accepted = Wait<Void>()
    inbox.add(
      Arrival(kind: arrival.kind, key: arrival.key) {
        accepted.answer(())
        return arrival.accept()
      })
    watch(accepted, for: .endOfStep(senders: senders)).whenEnded { [self] outcome in
      guard case .givenUp(let timeout) = outcome else { return }
      if case .blocking = timeout.cause { acceptAllRequests() } else { cutStepShort() }
    }
  }

  @discardableResult
  func acceptRequests() -> Bool { inbox.acceptRequests() }

  func endStep() { inbox.acceptEventsAndLines() }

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

  // MARK: Explaining

  func overlapsWork(ofEvent label: String, choices: Choices) -> Bool { false }

  var blockedWork: String? { nil }

  func explainStuck(at time: Duration, facts: String, after timeout: WaitTimeout) -> Diagnosis {
    (
      "The timeline is stuck at \(time.readable): run is still waiting, and \(facts).",
      """
      Gave up after \(timeout.limit.readable) of real time (timeline.limits.stuck).
      The code may be waiting on a real clock, or on a mock that has no timeline.
      Pass timeline.clock to the code, and make each mock with timeline: timeline.
      If it calls Task.sleep and takes no clock, use Simulation.run (UnderstudySimulation).
      """
    )
  }
}
