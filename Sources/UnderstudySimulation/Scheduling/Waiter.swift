import CUnderstudySimulation

/// One wait of a job that keeps its thread meanwhile.
///
/// Sendable because the scheduler's lock guards its variables.
final class Waiter: @unchecked Sendable {
  enum Obstacle {
    case system(us_obstacle)
    /// A job's way into its queue, or its end.
    case queue(Job)
    case runLoop
    case timeline
    /// Real I/O, by name. The thread is inside the system's call, and not parked.
    case realWork(String)
    /// Nothing but its turn.
    case turn
  }

  let carrier: Carrier
  let job: Job
  let obstacle: Obstacle
  /// What `Scheduler.wake` is called with to end it.
  let key: UnsafeRawPointer?
  let callers: [CodeAddress]
  /// How many of its job's lanes it keeps. It runs the jobs of the others meanwhile.
  var keptLanes: Int
  /// Whether the end of a block on the main queue wakes it.
  var wakesAfterWork = false
  var hasTimeout = false
  var isWoken = false
  /// Whether its job is on its way back to the thread.
  var isQueued = false
  /// Set when the simulation has ended, so that it must be unwound.
  var isStopped = false

  init(
    _ carrier: Carrier, job: Job, for obstacle: Obstacle, key: UnsafeRawPointer? = nil,
    callers: [CodeAddress] = []
  ) {
    (self.carrier, self.job, self.obstacle, self.key, self.callers) = (
      carrier, job, obstacle, key, callers
    )
    keptLanes = job.heldLanes
  }

  var isForQueue: Bool { if case .queue = obstacle { true } else { false } }

  var isInSystemCall: Bool { if case .realWork = obstacle { true } else { false } }

  var isLending: Bool { keptLanes < job.path.count && job.isOnMain && carrier.job === job }

  /// The numbers of the strands that alone can end it.
  var holders: [Int] {
    switch obstacle {
    case .system(.lock): [us_holder_of(key, nil)].filter { $0 >= 0 }
    case .queue(let job):
      job.nextLane?.holders.map(\.strand.number)
        ?? [job.strand.number].filter { $0 != self.job.strand.number }
    default: []
    }
  }
}

/// The jobs that are blocked. Use it with the scheduler's lock held.
struct Waiters {
  private(set) var all: [ObjectIdentifier: Waiter] = [:]
  private var byKey: [UnsafeRawPointer: ArraySlice<Waiter>] = [:]
  private var byStrand: [Int: Waiter] = [:]

  /// In the order of their strands.
  var sorted: [Waiter] { all.values.sorted { $0.job.strand.number < $1.job.strand.number } }

  func has(_ strand: Strand) -> Bool { byStrand[strand.number] != nil }

  mutating func add(_ waiter: Waiter) {
    all[ObjectIdentifier(waiter)] = waiter
    byStrand[waiter.job.strand.number] = waiter

    if let key = waiter.key { byKey[key, default: []].append(waiter) }
  }

  /// The oldest that waits for a key.
  func first(for key: UnsafeRawPointer) -> Waiter? { byKey[key]?.first }

  mutating func didWake(_ waiter: Waiter) {

    guard let key = waiter.key else { return }
    us_unwatch(key)
    if first(for: key) === waiter {
      byKey[key]?.removeFirst()
    } else {
      byKey[key]?.removeAll { $0 === waiter }
    }
    if byKey[key]?.isEmpty == true { byKey[key] = nil }
  }

  mutating func remove(_ waiter: Waiter) {
    all[ObjectIdentifier(waiter)] = nil
    byStrand[waiter.job.strand.number] = nil
  }

  /// Whether this waits for a strand that, by way of any others, waits for it.
  func isInCycle(_ start: Waiter) -> Bool {
    var (seen, next) = (Set<Int>(), start.hasTimeout ? [] : start.holders)
    while let number = next.popLast() {
      if number == start.job.strand.number { return true }
      guard seen.insert(number).inserted, let waiter = byStrand[number], !waiter.isWoken,
        !waiter.hasTimeout
      else { continue }
      next += waiter.holders
    }
    return false
  }
}
