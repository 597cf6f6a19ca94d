import CUnderstudySimulation
import Foundation

/// The one way in which a simulation's code blocks: it says what it waits for, and hands the turn on.
///
/// Sendable because only the thread that has the turn calls it.
final class Blocking: @unchecked Sendable {
  /// The timeout of one wait.
  private final class Deadline {
    var hasPassed: Bool
    var hasWokenJob = false
    var options = EventOptions.neverBlocks
    var blocked: BlockedJob?
    var event: ScheduledEvent?

    init(hasPassed: Bool) { self.hasPassed = hasPassed }
  }

  /// A strand that has made this many waits with no timeout left, and nothing else, is in a busy loop.
  /// Few loops that end by themselves are this long, and this many laps take only milliseconds.
  private static let busyLoopLength = 10_000
  /// A real busy loop lets time pass, so from then on each of its waits takes this long.
  private static let busyLoopStep = Duration.milliseconds(1)

  private let scheduler: Scheduler
  private let timeline: Timeline

  init(_ scheduler: Scheduler, timeline: Timeline) {
    (self.scheduler, self.timeline) = (scheduler, timeline)
  }

  // MARK: Waiting

  /// Blocks the caller's job until `isDone`, which is asked at first and after each wake of `key`.
  ///
  /// If the test fails meanwhile, the job is unwound and this never returns.
  /// - Parameter isReady: For a condition that no wake announces. It is polled, on any thread.
  @discardableResult
  func wait(
    on obstacle: BlockedJob.Obstacle, key: UnsafeRawPointer? = nil, timeout: Duration? = nil,
    followsDate: Bool = false, lending: BlockedJob.Lending = .nothing,
    polling isReady: (() -> Bool)? = nil,
    until isDone: () -> Bool = { false }
  ) -> us_outcome {
    guard let carrier = Carrier.onThisThread, let job = carrier.job else { return .left }
    let callers = CallStack.current
    let length = timeout == .zero ? lengthOfEmptyWait(by: job.strand) : timeout
    if let key { us_watch(key) }
    let deadline = Deadline(hasPassed: length == .zero)
    if followsDate { deadline.options = deadline.options.adding(.followsDate) }
    var isSatisfied = isDone()
    while !isSatisfied, !deadline.hasPassed {
      if let length, deadline.event == nil { schedule(deadline, of: obstacle, after: length) }
      let blocked = BlockedJob(
        job, on: carrier, for: obstacle, key: key, callers: callers, lending: lending)
      (blocked.hasTimeout, deadline.blocked) = (timeout != nil, blocked)
      guard block(blocked, polling: isReady) else { break }
      deadline.blocked = nil
      // A job that was woken in time gets to look, even if the deadline passed before its turn came.
      isSatisfied = !deadline.hasWokenJob && isDone()
    }
    if let key { us_unwatch(key) }
    if !deadline.hasPassed { deadline.event?.cancel() }
    if deadline.blocked != nil {
      guard getOut(of: carrier), let later = Carrier.onThisThread?.world else { return .left }
      return later.blocking.wait(
        on: obstacle, key: key, timeout: timeout, polling: isReady, until: isDone)
    }
    if timeout == .zero, !isSatisfied { endEmptyWait(by: job.strand, took: length) }
    return isSatisfied ? .done : .timedOut
  }

  /// The same for a wait of the C library's or of Dispatch's.
  func wait(
    on obstacle: us_obstacle, key: UnsafeRawPointer?, timeout: Duration?, followsDate: Bool = false,
    until isDone: () -> Bool
  )
    -> us_outcome
  {
    if obstacle == .sleep, timeout == .zero { yield() }
    guard obstacle == .workItem else {
      return wait(
        on: .system(obstacle), key: key, timeout: timeout, followsDate: followsDate, until: isDone)
    }
    // Nothing announces a call of `perform()`.
    let item = SubmittedBlock(UnsafeMutableRawPointer(mutating: key))
    return wait(
      on: .system(obstacle), key: key, timeout: timeout, followsDate: followsDate,
      polling: { item.isPerformed },
      until: isDone)
  }

  /// Waits for a file descriptor, a child process or anything else that can only be polled.
  @discardableResult
  func poll(
    _ name: String, key: UnsafeRawPointer? = nil, timeout: Duration? = nil,
    until isReady: @escaping () -> Bool
  )
    -> us_outcome
  {
    wait(on: .polled(name), key: key, timeout: timeout, polling: isReady, until: isReady)
  }

  /// The same as `wait` for something that a thread outside holds. Its time is real, so ours stands
  /// still for as long as that thread may give it back.
  func waitForOutsideHolder(_ wait: () -> us_outcome) -> us_outcome {
    let hold = TimeHold(.untilSettled)
    scheduler.external.add(hold)
    defer { scheduler.perform { [scheduler] in scheduler.external.remove(hold) } }
    return wait()
  }

  /// Blocks until `job`, which stands for code of the caller's, has got its lanes.
  ///
  /// - Returns: False if the thread has left the simulation instead.
  func enterLanes(of job: Job, on carrier: Carrier) -> Bool {
    guard !scheduler.lanes.advance(job) else { return true }
    let wait = BlockedJob(job, on: carrier, for: .queue(job), callers: job.callers ?? .empty)
    (job.blocked, wait.isQueued) = (wait, true)
    return block(wait) || getOut(of: carrier)
  }

  // MARK: Letting other jobs run

  /// Lets a seed run other jobs first.
  func offerSwitch() {
    guard scheduler.order.hasReadyJob || timeline.choices?.longestStall != nil else { return }
    // The seed's switches must not keep a time slice from ending.
    let used = us_this_thread().pointee.switch_points
    pass(lending: .nothing)
    us_this_thread().pointee.switch_points = used
  }

  /// Lets all ready jobs run first.
  func yield(at places: [CodeAddress]? = nil, lending: BlockedJob.Lending = .nothing) {
    scheduler.order.didYield(at: places ?? [])
    scheduler.external.poll()
    pass(lending: lending)
  }

  /// Yields because the job has passed `US_TIME_SLICE` switch points.
  func endTimeSlice(at places: [CodeAddress]? = nil) {
    us_this_thread().pointee.switch_points = 0
    Carrier.onThisThread?.strand?.budget.steps += StepBudget.costOfTimeSlice
    yield(at: places ?? CallStack.current.addresses)
  }

  private func pass(lending: BlockedJob.Lending) {
    guard let carrier = Carrier.onThisThread, let job = carrier.job else { return }
    let wait = BlockedJob(job, on: carrier, for: .turn, callers: .current, lending: lending)
    if !block(wait) { _ = getOut(of: carrier) }
  }

  // MARK: Details

  /// Returns false if the thread must get out of the simulation.
  private func block(_ wait: BlockedJob, polling isReady: (() -> Bool)? = nil) -> Bool {
    wait.task = SimulationContext.current?.asTask
    var condition: PolledCondition?
    if let isReady {
      var name: String?
      if case .polled(let call) = wait.obstacle { name = call }
      condition = PolledCondition(fileWait: name) { [scheduler] in
        guard !wait.isWoken, isReady() else { return false }
        scheduler.wake(wait)
        return true
      }
      condition.map(scheduler.external.add)
    }
    scheduler.block(wait)
    guard !wait.carrier.hasLeft else { return false }
    condition?.isCancelled = true
    if wait.isLeftover { LeftoverThreads.forget(wait) }
    return !wait.isStopped
  }

  /// Gets a thread out of a simulation that has no more use for it.
  ///
  /// - Returns: True if it has joined another simulation, and false if it is now outside all.
  private func getOut(of carrier: Carrier) -> Bool {
    switch carrier.dismissal {
    case .retire: us_retire_thread()
    case .move(let invitation): return invitation.carrier.join(invitation)
    case .unwind, nil:
      if us_can_unwind() {
        carrier.wasUnwound = true
        us_unwind()
      }
      carrier.leave()
      return false
    }
  }

  private func schedule(
    _ deadline: Deadline, of obstacle: BlockedJob.Obstacle, after length: Duration
  ) {
    let label: EventLabel
    switch obstacle {
    case .system(.sleep): label = .deferred { "sleep of \(length.readable) ends" }
    case .runLoop: label = .deferred { "run loop's turn of \(length.readable) ends" }
    default:
      label = .deferred { [noun = obstacle.noun] in
        "wait of \(length.readable) for \(noun) times out"
      }
    }
    let event = Event(label, kind: .clock, site: nil, options: deadline.options) { [scheduler] in
      deadline.hasPassed = true
      guard let blocked = deadline.blocked, !blocked.isWoken else { return }
      deadline.hasWokenJob = true
      scheduler.wake(blocked)
    }
    deadline.event = timeline.add(event) { _ in length }
  }

  private func lengthOfEmptyWait(by strand: Strand) -> Duration {
    if strand.emptyWaits.endedAt != timeline.agenda.elapsedNanoseconds {
      strand.emptyWaits.count = 0
    }
    return strand.emptyWaits.count < Self.busyLoopLength ? .zero : Self.busyLoopStep
  }

  private func endEmptyWait(by strand: Strand, took length: Duration?) {
    strand.emptyWaits = (strand.emptyWaits.count + 1, timeline.agenda.elapsedNanoseconds)
    if length == .zero, strand.emptyWaits.count % Int(US_TIME_SLICE) == 0 { endTimeSlice() }
  }
}

extension BlockedJob.Obstacle {
  /// What it is called after "waits for".
  var noun: String {
    switch self {
    case .system(.lock): "a lock"
    case .system(.condition): "a condition"
    case .system(.semaphore), .system(.permit): "a semaphore"
    case .system(.group): "a dispatch group"
    case .system(.workItem): "a work item"
    case .system(.thread), .system(.externalThread): "a thread to end"
    case .system(.initializer): "a static's initializer"
    case .system(.sleep): "the end of a sleep"
    case .queue(let job): "the queue \"\(job.lane?.queue?.label ?? "")\""
    case .runLoop: "its run loop"
    case .timeline: "the timeline"
    case .polled(let name): name
    case .turn: "its turn"
    }
  }
}
