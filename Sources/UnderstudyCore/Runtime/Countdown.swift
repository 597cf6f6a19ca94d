/// How much of one wait's limits has been used up.
struct Countdown {
  /// A wait's limits, as they are now.
  struct Terms {
    /// Time at rest without an answer.
    var rest: Duration?
    /// Time in which the process is not at rest.
    var busy: Duration?
    /// Time in which the wait's own blocking is all that keeps the process from resting.
    var blocking: Duration?
    /// The count starts again whenever this changes, and stands still while it is nil.
    var progress: Int? = 0

    var shortest: Duration { [rest, busy, blocking].compactMap { $0 }.min() ?? .longestDelay }
  }

  enum Activity {
    case idle
    case busy(BusyReason)
    case blockedByThisWait(BusyReason)
  }

  private var progress: Int?
  private var idle = Duration.zero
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
    case .idle where terms.rest != nil:
      idle += time
      return timeout(.noAnswer, idle, terms.rest)
    case .idle:
      busy += time
      return timeout(.noAnswer, busy, terms.busy)
    case .blockedByThisWait(let reason):
      blocking += time
      return timeout(.blocking(reason), idle + blocking, terms.blocking)
    case .busy(let reason):
      busy += time
      // A wait for an answer gets at least the time that it asked for.
      guard idle + busy >= terms.rest ?? .zero else { return nil }
      return timeout(.busy(reason), busy, terms.busy)
    }
  }
}
