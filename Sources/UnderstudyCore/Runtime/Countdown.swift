/// Tracks how much real time one wait has used, against each of its limits.
struct Countdown {
  /// The current limits of a wait. Nil means that there is no limit of that kind.
  struct Terms {
    /// The limit on time during which the process is idle.
    var idle: Duration?
    /// The limit on time during which the process is busy.
    var busy: Duration?
    /// The limit on busy time during which nothing runs, but work is queued behind a blocked
    /// thread.
    var stalled: Duration?
    /// The limit on time during which only this wait's blocked thread keeps the process from being
    /// idle.
    var blocking: Duration?
    /// The countdown restarts whenever this value changes, and is paused while it is nil.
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
