/// What a wait is for, which decides how long it may last.
package enum WaitReason: Sendable {
  /// The app, to send a request, post or make a call. The limit stands in for `limits.stuck`.
  case answer(within: Duration? = nil)
  /// The body of a `run`, while nothing is scheduled.
  case body
  /// The test, to move time or to answer. If it does not, it fails with what the closure says.
  case test(explain: @Sendable (_ limit: Duration) -> String)
  /// Work that may be another test's, to become idle or to let go of something. The limit starts
  /// again whenever `progress` changes.
  case work(progress: @Sendable () -> Int = { 0 })
  /// The same at the end of a test, beside work that is already known never to end.
  case endlessWork
  /// The end of the step, for a request whose order matters. Its senders may be what prevents that.
  case endOfStep(senders: [WeakTask])
  /// The work that is queued, to have had its turn before such a step is cut short.
  case queuedWork(progress: @Sendable () -> Int)
}

extension WaitReason {
  /// The table of timeouts: how much real time of each kind a wait may use.
  ///
  /// - Parameters:
  ///   - limits: What the user has set.
  ///   - patience: `limits.busy`, or an hour where it would count other tests' work.
  ///   - activity: What the test is doing, which starts some limits again and pauses others.
  func terms(limits: Limits, patience: Duration, activity: Timeouts.Activity) -> Countdown.Terms {
    switch self {
    case .answer(within: .zero?):
      // It asks only for idleness, which no progress may put off.
      .init(idle: .zero, busy: patience, blocking: .zero)
    case .answer(let limit):
      .init(
        idle: limit ?? limits.stuck, busy: patience, blocking: limit ?? limits.stuck,
        progress: activity.isOnlyQueuing ? nil : activity.steps)
    case .body:
      // Paused while a call such as `nextRequest()` waits, whose failure is more specific.
      .init(
        idle: limits.stuck, busy: patience, blocking: limits.stuck,
        progress: activity.isOnlyQueuing || activity.awaitedAnswers > 0 ? nil : 0)
    case .test:
      // What a finished test has left asleep holds up nobody.
      .init(
        idle: activity.isOver ? Deadlines.longestWait : limits.stuck,
        blocking: activity.isOver ? Deadlines.longestWait : limits.stuck,
        progress: activity.movers > 0 ? nil : activity.actions)
    case .work(let progress):
      .init(busy: patience, blocking: min(limits.stuck, patience), progress: progress())
    case .endlessWork: .init(busy: .seconds(1))
    case .endOfStep: .init(busy: limits.busy / 10, blocking: .zero)
    case .queuedWork(let progress):
      .init(busy: patience / 10, stalled: min(limits.stuck, patience) / 10, progress: progress())
    }
  }
}

extension SimulationLimit {
  /// The rest of that table: how long each of a simulation's limits is.
  func length(limits: Limits, patience: Duration) -> Duration {
    switch self {
    case .work, .unseenWait: limits.busy
    case .realWork: min(limits.stuck, limits.busy)
    case .answer: limits.stuck
    // Being held up is not the simulation's own time, so a short limit does not apply.
    case .heldUp: max(patience, Limits().busy)
    case .stopping, .leftovers: .seconds(1)
    }
  }
}
