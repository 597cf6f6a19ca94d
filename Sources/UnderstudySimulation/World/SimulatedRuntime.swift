/// The runtime inside a simulation. Its scheduler runs one job at a time, so nothing races, idleness
/// is known by counting, and a wait that nothing can end is a deadlock.
final class SimulatedRuntime: Runtime {
  private typealias GiveUp = @Sendable (WaitTimeout) -> Void

  let timeouts: Timeouts
  private let scheduler: Scheduler
  /// How to give up each wait for an answer, by order of beginning.
  private let awaited: Locked<(count: Int, giveUps: [Int: GiveUp])>

  private var world: World? { scheduler.owner as? World }

  init(_ scheduler: Scheduler, reporter: FailureReporter, sharing other: SimulatedRuntime? = nil) {
    (self.scheduler, timeouts) = (scheduler, Timeouts(reporter: reporter))
    awaited = other?.awaited ?? Locked((0, [:]))
  }

  func idle() -> Wait<Void> {
    let wait = Wait<Void>()
    scheduler.whenIdle { wait.answer(()) }
    return wait
  }

  func awaitIdle() async { _ = await idle().outcomeEvenIfCancelled() }

  @discardableResult
  func watch<Value>(_ wait: Wait<Value>, for reason: WaitReason) -> Wait<Value> {
    switch reason {
    case .test: timeouts.cancelWithTest(wait)
    case .body: giveUpAtDeadlock(wait)
    case .answer(let limit):
      giveUpAtDeadlock(wait)
      if limit != nil || scheduler.locked({ scheduler.isClosed }) {
        timeouts.setDeadline(of: wait, for: reason)
      }
    default: timeouts.setDeadline(of: wait, for: reason)
    }
    return wait
  }

  private func giveUpAtDeadlock<Value>(_ wait: Wait<Value>) {
    let id = awaited.withLock { awaited in
      awaited.count += 1
      awaited.giveUps[awaited.count] = { wait.end(.givenUp($0)) }
      return awaited.count
    }
    wait.whenEnded { [awaited] _ in _ = awaited.withLock { $0.giveUps.removeValue(forKey: id) } }
  }

  /// Gives up the oldest wait for an answer, since none can come. Returns false if there is none.
  func giveUpOldestWait(_ timeout: WaitTimeout) -> Bool {
    awaited.withLock { $0.giveUps.min { $0.key < $1.key } }?.value(timeout) != nil
  }

  func onMainThread(_ action: @escaping () -> Void) -> Wait<Void> {
    let finished = Wait<Void>(isCancellable: false)
    let work = {
      action()
      finished.answer(())
    }
    let giveUp: () -> Void = { finished.end(.cancelled) }
    if let world {
      world.queues.submitToMainThread(fallback: giveUp, work)
    } else {
      MainThread.enqueue(work)
    }
    return finished
  }

  // MARK: Driving loops

  func drive(_ loop: some WaitingLoop, isolation: isolated (any Actor)?) async {
    guard !Task.isCancelled else { return }
    let driver = start(loop)
    await withTaskCancellationHandler {
      _ = await driver.ended.outcomeEvenIfCancelled(isolation: isolation)
    } onCancel: {
      driver.cancel()
    }
  }

  var runsWhileCallerBlocks: Bool { Carrier.onThisThread?.scheduler === scheduler }

  func driveBlocking(_ loop: some WaitingLoop) {
    guard runsWhileCallerBlocks, let runLoops = world?.runLoops else { return loop.runBlocking() }
    let ended = start(loop).ended
    let key = UncheckedSendable(
      runLoops.keyOfCaller ?? UnsafeRawPointer(Unmanaged.passUnretained(ended).toOpaque()))
    ended.whenEnded { [scheduler] _ in scheduler.wake(key.value, all: true) }
    runLoops.serve(key: key.value) { ended.hasEnded }
  }

  /// Runs a loop in steps, each on whichever thread has the turn.
  @discardableResult
  func start(_ loop: some WaitingLoop) -> LoopDriver {
    let driver = LoopDriver(loop, on: scheduler)
    driver.step(after: nil)
    return driver
  }

  // MARK: Arrivals, which cannot race

  func takeIn(_ action: @escaping @Sendable () -> Void) { scheduler.addStep(action) }
  func admit(_ arrival: Arrival) { _ = arrival.accept() }
  func acceptRequests() -> Bool { false }
  func endStep() {}
  var waitingArrivals: [Arrival] { [] }

  /// Trying that lets the tasks of events that are due together race.
  func overlapsWork(ofEvent label: String, choices: Choices) -> Bool {
    let name = "the next event came before the work that it woke"
    return choices.fault(among: [name], probability: 0.5, for: label) != nil
  }

  var blockedWork: String? { world.map(WaitingWork.list) }

  func explainStuck(at time: Duration, facts: String, after timeout: WaitTimeout) -> Diagnosis {
    (
      "The simulation is deadlocked at \(time.readable): every task waits, and \(facts).",
      "Look for a continuation that is never resumed, a signal that never comes, or tasks that wait for each other."
        + (timeout.cause == .deadlock
          ? "" : "\nGave up after \(timeout.limit.readable) of real time (timeline.limits.stuck).")
    )
  }
}

/// Takes a loop from one wait to the next.
final class LoopDriver: Sendable {
  let ended = Wait<Void>()
  private let loop: any WaitingLoop
  private let scheduler: Scheduler
  private let state = Locked<(wait: Wait<Void>?, isCancelled: Bool)>((nil, false))

  fileprivate init(_ loop: any WaitingLoop, on scheduler: Scheduler) {
    (self.loop, self.scheduler) = (loop, scheduler)
  }

  func cancel() { state.replace(with: (nil, true)).wait?.cancel() }

  fileprivate func step(after outcome: Wait<Void>.Outcome?) {
    scheduler.addStep { [self] in
      guard let wait = loop.proceed(after: state.withLock { $0.isCancelled } ? .cancelled : outcome)
      else {
        state.replace(with: (nil, true))
        ended.answer(())
        return
      }
      wait.whenEnded(step)
      let isCancelled = state.withLock { state in
        state.wait = wait
        return state.isCancelled
      }
      if isCancelled { wait.cancel() }
    }
  }
}
