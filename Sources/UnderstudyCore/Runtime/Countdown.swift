/// How much of one wait's limits has been used up.
struct Countdown {
  /// A wait's limits, as they are now.
  struct Terms {
    /// Time in which the process is idle.
    var idle: Duration?
    /// Time in which it is not.
    var busy: Duration?
    /// The part of that in which nothing runs, but work is queued behind a blocked thread.
    var stalled: Duration?
    /// Time in which the wait's own blocking is all that keeps the process from resting.
    var blocking: Duration?
    /// The count starts again whenever this changes, and stands still while it is nil.
    var progress: Int? = 0

    var shortest: Duration {
      [idle, busy, stalled, blocking].compactMap { $0 }.min() ?? .longestDelay
    }
  }

  enum Activity {
    case idle
    case busy(BusyReason)
    case blockedByThisWait(BusyReason)
  }

  private var progress: Int?
  private var idle = Duration.zero
  private var stalled = Duration.zero
  private var blocking = Duration.zero
  private(set) var busy = Duration.zero

  init(progress: Int?) { self.progress = progress }

  /// Counts a stretch of time, and returns the timeout if it has used up a limit.
  mutating func count(_ time: Duration, as activity: Activity, on terms: Terms) -> WaitTimeout? {
    guard terms.progress == progress, progress != nil else {
      self = Countdown(progress: terms.progress)
      return nil
    }
    func timeout(_ cause: WaitTimeout.Cause, _ spent: Duration, _ limit: Duration?) -> WaitTimeout?
    {
      limit.flatMap { spent >= $0 ? WaitTimeout(cause, after: $0) : nil }
    }
    switch activity {
    case .idle where terms.idle != nil:
      idle += time
      return timeout(.noAnswer, idle, terms.idle)
    case .idle:
      busy += time
      return timeout(.noAnswer, busy, terms.busy)
    case .blockedByThisWait(let reason):
      blocking += time
      return timeout(.blocking(reason), idle + blocking, terms.blocking)
    case .busy(let reason):
      busy += time
      if reason.isStall { stalled += time }
      if let timeout = timeout(.busy(reason), stalled, terms.stalled) { return timeout }
      // A wait for an answer gets at least the time that it asked for.
      guard idle + busy >= terms.idle ?? .zero else { return nil }
      return timeout(.busy(reason), busy, terms.busy)
    }
  }
}
