import CUnderstudySimulation

/// One wait of a job that keeps its thread meanwhile.
///
/// Sendable because the scheduler's turn guards its variables.
final class BlockedJob: @unchecked Sendable {
  enum Obstacle {
    case system(us_obstacle)
    /// A job's way into its queue, or its end.
    case queue(Job)
    case runLoop
    case timeline
    /// A condition that is polled, by the name of the call that waits for it.
    case polled(String)
    /// Nothing but its turn.
    case turn
  }

  /// What a job that blocks the main thread lets other jobs use meanwhile.
  enum Lending {
    case nothing
    /// The thread, as a run loop does. A block of the main queue keeps that queue.
    case thread
    /// The same, until a block of the main queue has run, which wakes it.
    case untilQueueHasRun
    /// The main queue too, as a synchronous `advance` does.
    case allLanes
  }

  let job: Job
  let carrier: Carrier
  let obstacle: Obstacle
  /// What `Scheduler.wake` is called with to end it.
  let key: UnsafeRawPointer?
  let callers: CallStack
  let lending: Lending
  var hasTimeout = false
  var isWoken = false
  /// Whether its job is on its way back to the thread.
  var isQueued = false
  /// Set when its thread must get out of the simulation.
  var isStopped = false
  /// Set when it was still blocked at the end of its simulation.
  var isLeftover = false
  /// The wait further down the same thread's stack, and the job that was running before this one blocked.
  var outer: (blocked: BlockedJob?, job: Job?)
  /// The task that it blocks, which may run inside a block of a custom executor.
  var task: SimulatedTask?
  /// The real queues that its thread is inside.
  let enteredQueues = us_entered_queues()
  fileprivate var index = 0

  init(
    _ job: Job, on carrier: Carrier, for obstacle: Obstacle, key: UnsafeRawPointer? = nil,
    callers: CallStack = .empty, lending: Lending = .nothing
  ) {
    (self.job, self.carrier, self.obstacle, self.key) = (job, carrier, obstacle, key)
    self.callers = callers
    self.lending = carrier.isMain && job.isOnMain ? lending : .nothing
  }

  /// The numbers of the strands that alone can end it.
  var holders: [Int] {
    switch obstacle {
    case .system(.lock): [us_holder_of(key, nil)].filter { $0 >= 0 }
    case .queue(let job):
      job.awaitedLane?.holders.map(\.strand.number)
        ?? [job.strand.number].filter { $0 != self.job.strand.number }
    default: []
    }
  }

  /// Whether it is a thread of the app's that waits for its next piece of work, as a worker does.
  var isIdleWorker: Bool {
    guard case .inPlace = job.work, job.lane == nil, !hasTimeout, !carrier.isExternal else {
      return false
    }
    switch obstacle {
    case .system(.condition), .system(.semaphore), .runLoop, .polled: return true
    default: return false
    }
  }
}

/// The jobs that are blocked. Only the thread that has the turn uses it.
final class BlockedJobs {
  private(set) var all: [BlockedJob] = []
  private var byKey: [UnsafeRawPointer: ArraySlice<BlockedJob>] = [:]

  var isEmpty: Bool { all.count == 0 }

  /// In the order of their strands.
  var sorted: [BlockedJob] { all.sorted { $0.job.strand.number < $1.job.strand.number } }

  func add(_ blocked: BlockedJob) {
    blocked.index = all.count
    all.append(blocked)
    blocked.task?.isBlocked = true
    if let key = blocked.key { byKey[key, default: []].append(blocked) }
  }

  /// The oldest that waits for a key, and has not been woken.
  func first(for key: UnsafeRawPointer) -> BlockedJob? { byKey[key]?.first }

  func didWake(_ blocked: BlockedJob) {
    guard let key = blocked.key else { return }
    if first(for: key) === blocked {
      byKey[key]?.removeFirst()
    } else {
      byKey[key]?.removeAll { $0 === blocked }
    }
    if byKey[key]?.isEmpty == true { byKey[key] = nil }
  }

  func remove(_ blocked: BlockedJob) {
    guard blocked.index < all.count, all[blocked.index] === blocked else { return }
    let last = all.removeLast()
    if last !== blocked { (all[blocked.index], last.index) = (last, blocked.index) }
    blocked.task?.isBlocked = false
  }

  /// Whether this job waits for a strand that, by way of any others, waits for it.
  func isInCycle(_ start: BlockedJob) -> Bool {
    var (seen, next) = (Set<Int>(), start.hasTimeout ? [] : start.holders)
    while let number = next.popLast() {
      if number == start.job.strand.number { return number != 0 }
      guard seen.insert(number).inserted, let blocked = blockedJob(ofStrand: number),
        !blocked.isWoken, !blocked.hasTimeout
      else { continue }
      next += blocked.holders
    }
    return false
  }

  private func blockedJob(ofStrand number: Int) -> BlockedJob? {
    all.first { $0.job.strand.number == number && $0.carrier.blocked === $0 }
  }
}
