import CUnderstudySimulation

/// A condition that has no wake-up signal, and so is polled whenever no job is ready.
final class PolledCondition {
  /// For a wait on a file descriptor, what to call it. It holds time while a named host may answer.
  let fileWait: String?
  /// Acts on the condition, and returns true, if it has come true. It must not block.
  let check: () -> Bool
  var isCancelled = false

  init(fileWait: String? = nil, check: @escaping () -> Bool) {
    (self.fileWait, self.check) = (fileWait, check)
  }
}

/// Something real for which time stands still.
final class TimeHold {
  enum Kind {
    /// It lasts until it is released.
    case realWork(String)
    /// It also ends once every thread of the process is asleep.
    case untilQuiet
    /// It also ends once no thread of the process can be expected to wake.
    case untilSettled
  }

  var kind: Kind

  init(_ kind: Kind) { self.kind = kind }
}

/// What a simulation knows of work that it does not run itself. Only the thread with the turn uses it.
///
/// The process is *quiet* when all its threads are asleep. It is *settled* when also none of them will
/// wake by itself, or when it has been quiet for `limits.stuck`. The watchdog finds both out.
final class ExternalWork {
  /// Whether the system's own queues call the replaced functions. If not, only quiet shows they are idle.
  #if REACHES_LIBRARIES
    static let seesAllQueues = true
  #else
    static let seesAllQueues = false
  #endif

  /// How the run has depended on real threads, for the report of one that does not repeat.
  private(set) var notes: Set<String> = []
  /// Cleared when the test has returned, since no time is left to hold.
  var holdsTime = true
  /// Cleared when the end has waited long enough for work that runs elsewhere.
  var awaitsWorkAway = true
  /// Set when the main thread has not come within its limit, and cleared when it comes.
  var hasMainThreadStayedBlocked = false
  /// How many transfers of `DispatchIO` are open, and how many sockets lead to a named host.
  var transferCount = 0
  var remoteSocketCount = 0
  /// Whether an operation of the simulation's may be queued behind another test's.
  var isOperationHeldUp: (() -> Bool)?

  private var holds: [TimeHold]?
  private var conditions: [PolledCondition]?
  /// Tasks that have been queued on an executor which is not the simulation's. A later wake-up may
  /// take them there again unseen.
  private var travellers: [Int: SimulatedTask]?
  /// The scheduler's progress when the process was last found quiet, and settled.
  private var quietAt = -1
  private var settled: (progress: Int, timeout: WaitTimeout)?

  func note(_ text: String) { notes.insert(text) }

  // MARK: What to wait for

  func add(_ hold: TimeHold) {
    if case .realWork(let name) = hold.kind { note("it waited for \(name)") }
    holds = (holds ?? []) + [hold]
  }

  func remove(_ hold: TimeHold) { keepHolds { $0 !== hold } }

  func add(_ condition: PolledCondition) {
    if conditions == nil { conditions = [condition] } else { conditions?.append(condition) }
  }

  func expect(_ task: SimulatedTask) {
    if travellers == nil { travellers = [:] }
    travellers?[task.number] = task
  }

  func forgetAll() { (holds, conditions, travellers, isOperationHeldUp) = (nil, nil, nil, nil) }

  func didFindQuiet(at progress: Int) { quietAt = progress }

  func didFindSettled(at progress: Int, after timeout: WaitTimeout) {
    (quietAt, settled) = (progress, (progress, timeout))
  }

  // MARK: What the loop asks

  /// Returns whether any condition has come true.
  @discardableResult
  func poll() -> Bool {
    guard let polled = conditions else { return false }
    conditions = nil
    var hasActed = false
    let left = polled.filter { condition in
      guard !condition.isCancelled else { return false }
      let isTrue = condition.check()
      hasActed = hasActed || isTrue
      return !isTrue
    }
    if !left.isEmpty { conditions = left + (conditions ?? []) }
    return hasActed
  }

  /// Why the work is not idle although no job is ready.
  func unfinishedWork(at progress: Int, _ blockedJobs: BlockedJobs) -> Stall? {
    guard awaitsWorkAway else { return nil }
    // Without the hook a task could wake unseen. The watchdog reports that.
    guard us_has_hook() || !holdsTime else { return .workAway }
    let isQuiet = quietAt == progress
    if hasTaskAway() || isOperationHeldUp?() == true {
      // In a quiet process it can only be queued behind one of the blocked jobs, which needs time.
      return isQuiet && !blockedJobs.isEmpty ? nil : .workAway
    }
    return Self.seesAllQueues || isQuiet ? nil : .notQuiet
  }

  /// Whether work that was away may have posted its return, or made a condition true, since the loop last looked.
  var mayHavePosted: Bool { travellers != nil || isOperationHeldUp != nil }

  var isHoldingTime: Bool { holds != nil || transferCount > 0 || remoteSocketCount > 0 }

  /// Why time must not move although the work is idle.
  func holdOnTime(at progress: Int) -> Stall? {
    guard holdsTime, isHoldingTime else { return nil }
    let (isQuiet, isSettled) = (quietAt == progress, settled?.progress == progress)
    keepHolds { hold in
      switch hold.kind {
      case .realWork: true
      case .untilQuiet: !isQuiet
      case .untilSettled: !isSettled
      }
    }
    var stall: Stall? = transferCount > 0 && !isQuiet ? .notQuiet : nil
    for hold in holds ?? [] {
      switch hold.kind {
      case .realWork(let name): return .realWork(name)
      case .untilQuiet: stall = .notQuiet
      case .untilSettled: stall = stall ?? .heldOutside
      }
    }
    guard remoteSocketCount > 0 else { return stall }
    return conditions?.lazy.compactMap(\.fileWait).first.map(Stall.realWork) ?? stall
  }

  /// Whether the main thread, which the simulation has asked for, can only be waiting for the simulation.
  func isMainThreadBlockedForGood(at progress: Int) -> Bool {
    hasMainThreadStayedBlocked
      ? quietAt == progress : settled?.progress == progress && settled?.timeout.cause == .deadlock
  }

  /// Nil for as long as a thread outside may still wake a job.
  func deadlock(at progress: Int, isOver: Bool) -> WaitTimeout? {
    if isOver { return WaitTimeout(.deadlock, after: .zero) }
    return settled?.progress == progress ? settled?.timeout : nil
  }

  var needsPolling: Bool { conditions != nil || mayHavePosted }

  var hasTaskRunningAway: Bool {
    travellers?.values.contains { $0.isAway && $0.status?.isRunning == true && !$0.isBlocked }
      == true
  }

  private func hasTaskAway() -> Bool {
    guard let alive = travellers?.filter({ $1.handle != nil }) else { return false }
    travellers = alive.isEmpty ? nil : alive
    // It looks twice, because a task that is seen late may just have woken one that was seen early.
    return (0..<2).contains { _ in alive.values.contains { $0.isAway && !$0.isBlocked } }
  }

  private func keepHolds(where isKept: (TimeHold) -> Bool) {
    holds = holds?.filter(isKept)
    if holds?.isEmpty == true { holds = nil }
  }
}
