/// Why a scheduler has given up the turn.
enum Stall: Equatable {
  /// A job is ready, but another test has the main thread.
  case mainThread
  /// One of its tasks or operations is running elsewhere, or is queued behind another test's.
  case workAway
  /// Threads outside may be about to hand it work, so every thread of the process must first be asleep.
  case notQuiet
  /// A thread outside holds what a job waits for, and may still give it back.
  case heldOutside
  /// Time stands still for this child process or host.
  case realWork(String)
  /// No job is ready and no event is to come. It is a deadlock unless a thread outside wakes a job.
  case nothingToDo
}

/// What the watchdog needs to know of a scheduler that nobody is running.
struct Standstill {
  let reason: Stall
  /// Whether it waits for something that has no wake-up signal.
  let needsPolling: Bool
  let hasBlockedJobs: Bool
  let hasTaskRunningAway: Bool
}

/// The one part of a scheduler that any thread may use: the changes that other threads have posted,
/// and who has the turn.
///
/// Sendable because `lock` guards every variable.
final class SchedulerInbox: @unchecked Sendable {
  struct Status {
    /// Nil while the scheduler stands still, and before it has begun.
    var holder: Carrier?
    var standstill: Standstill?
    var progress = 0
    var idleCount = 0
  }

  /// Called, with no lock held, when the scheduler has come to a standstill that the watchdog can end.
  static let didStall = Locked<@Sendable () -> Void> {}

  private let lock = Locked(())
  private var posts: [() -> Void]?
  private var current = Status()
  private var progressAtLastStall = -1
  /// The main thread and the test's own, if they have blocked in a job.
  private var borrowedCarriers: [Carrier] = []
  private var isAbandoned = false
  private var isOver = false

  var status: Status { lock.run { current } }

  var hasPosts: Bool { lock.run { posts != nil } }

  /// Returns true if nobody has the turn. The caller must then find a thread to take it.
  @discardableResult
  func add(_ change: @escaping () -> Void) -> Bool {
    lock.run {
      if posts == nil { posts = [change] } else { posts?.append(change) }
      return current.standstill.take() != nil && !isAbandoned
    }
  }

  /// Makes the changes that were posted. Returns false if the loop must never run again.
  func deliver(progress: Int, idleCount: Int) -> Bool {
    lock.lock()
    (current.progress, current.idleCount) = (progress, idleCount)
    let (changes, isAbandoned) = (posts, isAbandoned)
    posts = nil
    lock.unlock()
    if let changes, !isAbandoned { for change in changes { change() } }
    return !isAbandoned
  }

  func pass(to carrier: Carrier) {
    lock.lock()
    let previous = current.holder
    current.holder = carrier
    lock.unlock()
    withExtendedLifetime(previous) {}
  }

  /// Returns false if another thread has the turn.
  func takeTurn(for carrier: Carrier) -> Bool {
    lock.run {
      guard !isAbandoned, current.standstill.take() != nil else { return false }
      current.holder = carrier
      return true
    }
  }

  /// Returns false, and leaves the caller the turn, if a post is waiting.
  func giveUpTurn(_ standstill: Standstill) -> Bool {
    let isNew = lock.run { () -> Bool? in
      guard posts == nil else { return nil }
      (current.holder, current.standstill) = (nil, standstill)
      defer { progressAtLastStall = current.progress }
      return progressAtLastStall != current.progress && !isOver
    }
    if isNew == true, standstill.reason != .mainThread { Self.didStall.value() }
    return isNew != nil
  }

  func noteParked(_ carrier: Carrier) {
    guard !carrier.isListedAsParked else { return }
    carrier.isListedAsParked = true
    lock.run { borrowedCarriers.append(carrier) }
  }

  func forget(_ carrier: Carrier) { lock.run { borrowedCarriers.removeAll { $0 === carrier } } }

  /// Whether the simulation has ended, so that only its leftovers still run.
  var hasEnded: Bool { lock.run { isOver } }

  func noteEnd() { lock.run { isOver = true } }

  /// Stops the loop for good, because the job that has the turn may never end. The threads that are
  /// only borrowed are sent away.
  func abandon() {
    let borrowed = lock.run {
      (isAbandoned, isOver) = (true, true)
      return borrowedCarriers.filter { $0 !== current.holder }
    }
    for carrier in borrowed { carrier.dismiss(.unwind) }
  }
}
