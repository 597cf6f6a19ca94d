import CUnderstudySimulation
import Foundation

/// The one way in which a simulation's code blocks: it says what for, and hands the turn on.
final class Waits: Sendable {
  /// Who took a semaphore that is used as a lock, and where.
  struct Taking: Sendable {
    let strand: Int
    let callers: [CodeAddress]
    fileprivate let semaphore: DispatchReference
  }

  /// Sendable because the scheduler's lock guards it.
  private final class Timeout: @unchecked Sendable {
    var hasPassed = false
    var hasEndedWait = false
    var waiter: Waiter?
  }

  private let scheduler: Scheduler
  private let clock: VirtualClock
  private let context: MockContext
  private let takings = Locked<[UInt: [Taking]]>([:])

  init(_ scheduler: Scheduler, clock: VirtualClock, timeline: Timeline) {
    (self.scheduler, self.clock, context) = (
      scheduler, clock, MockContext(kind: .clock, of: timeline)
    )
  }

  /// Blocks the caller's job until `isDone`, which is asked at first and after each wake of `key`.
  ///
  /// If the simulation ends meanwhile, the job is unwound and this never returns.
  /// - Parameter prepare: Changes each waiter before it blocks.
  @discardableResult
  func block(
    on obstacle: Waiter.Obstacle, key: UnsafeRawPointer? = nil, timeout limit: Duration? = nil,
    prepare: (Waiter) -> Void = { _ in }, until isDone: () -> Bool = { false }
  ) -> us_outcome {
    guard let carrier = Carrier.onThisThread, let job = carrier.job else { return .left }
    let (callers, timeout) = (CodeAddress.callers, Timeout())
    let length = limit == .zero ? clock.lengthOfEmptyWait() : limit
    let event = length.flatMap { start(timeout, after: $0, for: obstacle) }
    defer { event?.cancel() }
    while true {
      let waiter = Waiter(carrier, job: job, for: obstacle, key: key, callers: callers)
      waiter.hasTimeout = limit != nil
      prepare(waiter)
      var outcome: us_outcome?
      let goesOn = scheduler.block(waiter) {
        outcome =
          timeout.hasEndedWait ? .timedOut : isDone() ? .done : timeout.hasPassed ? .timedOut : nil
        timeout.waiter = outcome == nil ? waiter : nil
        return outcome != nil
      }
      guard goesOn else { return stop(carrier) }
      guard let outcome else { continue }
      if outcome == .timedOut, length == .zero, !obstacle.isPolled { clock.didEndEmptyWait() }
      return outcome
    }
  }

  /// The same for a wait of the C library's or of Dispatch's.
  func block(
    on obstacle: us_obstacle, key: UnsafeRawPointer?, timeout: Duration?, until isDone: () -> Bool
  ) -> us_outcome {
    if obstacle == .sleep, timeout == .zero { offerTurn(yields: true) }
    let item = obstacle == .workItem ? SubmittedBlock(UnsafeMutableRawPointer(mutating: key)) : nil
    return block(on: .system(obstacle), key: key, timeout: timeout) { [scheduler] waiter in
      guard let item else { return }
      scheduler.locked {
        scheduler.poll { waiter.isWoken || item.isPerformed && scheduler.wake(waiter) }
      }
    } until: {
      isDone()
    }
  }

  private func start(_ timeout: Timeout, after length: Duration, for obstacle: Waiter.Obstacle)
    -> ScheduledEvent?
  {
    timeout.hasPassed = length == .zero
    guard length > .zero else { return nil }
    let label =
      switch obstacle {
      case .system(.sleep): "sleep of \(length.readable) ends"
      case .runLoop: "run loop's turn of \(length.readable) ends"
      default: "wait of \(length.readable) for \(obstacle.noun) times out"
      }
    return context.schedule(after: length, label: label, at: CallSite("", "", 0)) { [scheduler] in
      scheduler.change {
        (timeout.hasPassed, timeout.hasEndedWait) = (true, timeout.waiter?.isWoken == false)
        if let waiter = timeout.waiter { scheduler.wake(waiter) }
      }
    }
  }

  /// For a look that has found nothing. A loop of them must let the other jobs run at last.
  func pauseIfPolling(_ obstacle: Waiter.Obstacle) {
    if case let pause = clock.lengthOfEmptyWait(), pause > .zero {
      block(on: obstacle, timeout: pause)
    }
  }

  /// Lets a seed run other jobs first, or with `yields` always does.
  func offerTurn(yields: Bool = false, prepare: (Waiter) -> Void = { _ in }) {
    guard let carrier = Carrier.onThisThread, let job = carrier.job else { return }
    if carrier.mustStop.value { stop(carrier) }
    guard yields || scheduler.hasReadyJob else { return }
    let waiter = Waiter(carrier, job: job, for: .turn, callers: CodeAddress.callers)
    prepare(waiter)
    let goesOn = scheduler.block(waiter) {
      if yields { scheduler.noteYield() }
      return false
    }
    if !goesOn { stop(carrier) }
  }

  /// Makes a call of the system's that waits. The other jobs run meanwhile, and time stands still.
  func doRealWork(_ name: String, _ call: @escaping () -> Void) {
    guard let carrier = Carrier.onThisThread, let job = carrier.job else { return call() }
    let waiter = Waiter(carrier, job: job, for: .realWork(name), callers: CodeAddress.callers)
    let end = scheduler.beginRealWork(name)
    var hasCalled = false
    let goesOn = scheduler.block(waiter) {
      false
    } doing: {
      hasCalled = true
      call()
    }
    end()
    if !goesOn { stop(carrier) }
    if !hasCalled { call() }
  }

  /// Gets a thread out of a simulation that has ended: by unwinding its job, or else by leaving.
  @discardableResult
  func stop(_ carrier: Carrier) -> us_outcome {
    if us_can_unwind() { us_unwind() }
    carrier.leave()
    return .left
  }

  // MARK: Semaphores that are used as locks

  func didChange(_ semaphore: UnsafeMutableRawPointer?, isTaken: Bool) {
    let (key, strand) = (UInt(bitPattern: semaphore), us_this_thread().pointee.strand)
    let new =
      isTaken
      ? Taking(
        strand: strand, callers: CodeAddress.callers, semaphore: DispatchReference(semaphore)) : nil
    takings.withLock { takings in
      if let new { return takings[key, default: []].append(new) }
      guard let known = takings[key] else { return }
      takings[key]?.remove(at: known.firstIndex { $0.strand == strand } ?? 0)
      if known.count == 1 { takings[key] = nil }
    }
  }

  func takings(of semaphore: UnsafeRawPointer?) -> [Taking] {
    takings.withLock { $0[UInt(bitPattern: semaphore)] ?? [] }
  }

  /// Gives back what the ended simulation still holds. Dispatch traps if it frees such a semaphore.
  func releaseSemaphores() {
    for taking in takings.replace(with: [:]).values.joined() {
      us_system_signal(taking.semaphore.pointer)
    }
  }
}

extension Waiter.Obstacle {
  /// What it is called after "waits for".
  var noun: String {
    switch self {
    case .system(.lock): "a lock"
    case .system(.condition): "a condition"
    case .system(.semaphore): "a semaphore"
    case .system(.group): "a dispatch group"
    case .system(.workItem): "a work item"
    case .system(.thread): "a thread to end"
    case .system(.initializer): "a static's initializer"
    case .system(.sleep): "the end of a sleep"
    case .queue(let job): "the queue \"\(job.path.first?.queue?.label ?? "")\""
    case .runLoop: "its run loop"
    case .timeline: "the timeline"
    case .realWork(let name): name
    case .turn: "its turn"
    }
  }

  /// Whether a wait for it with no time is only a look, and never part of a loop on a clock.
  fileprivate var isPolled: Bool {
    switch self {
    case .system(.semaphore), .system(.group), .system(.workItem): true
    default: false
    }
  }
}
