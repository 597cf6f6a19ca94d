/// What a wait is for, which decides how long it may last.
package enum WaitReason: Sendable {
  /// Waiting for the app to send a request, post a notification or make a call. `within` replaces
  /// `limits.stuck`.
  case answer(within: Duration? = nil)
  /// Waiting for the body of `run` to return, while no event is scheduled.
  case body
  /// Waiting for the test to advance time or to give an answer. If it does not, the test fails with
  /// the closure's message.
  case test(explain: @Sendable (_ limit: Duration) -> String)
  /// Waiting for work, possibly another test's, to become idle or to release something. The
  /// countdown restarts whenever `progress` changes.
  case work(progress: @Sendable () -> Int = { 0 })
  /// Waiting for idle at the end of a test, when some work is already known never to stop.
  case endlessWork
  /// Waiting for the end of a step, so that requests can be answered in order. The senders may be
  /// what keeps the step from ending, by blocking until they have their answers.
  case endOfStep(senders: [WeakTask])
  /// Waiting for the queued work to run, before a step that does not end is cut short.
  case queuedWork(progress: @Sendable () -> Int)
}

extension WaitReason {
  /// The table of timeouts: how much real time of each kind a wait may use.
  ///
  /// - Parameters:
  ///   - limits: What the user has set.
  ///   - sharedWorkLimit: `limits.busy`, or an hour where it would count other tests' work.
  ///   - activity: What the test is doing, which starts some limits again and pauses others.
  func terms(limits: Limits, sharedWorkLimit: Duration, activity: Timeouts.Activity)
    -> Countdown.Terms
  {
    switch self {
    case .answer(within: .zero?):
      // This wait ends at the first idle moment, so progress must not restart it.
      .init(idle: .zero, busy: sharedWorkLimit, blocking: .zero)
    case .answer(let limit):
      .init(
        idle: limit ?? limits.stuck, busy: sharedWorkLimit, blocking: limit ?? limits.stuck,
        progress: activity.isOnlyQueuing ? nil : activity.steps)
    case .body:
      // Paused while a call such as `nextRequest()` waits, whose failure is more specific.
      .init(
        idle: limits.stuck, busy: sharedWorkLimit, blocking: limits.stuck,
        progress: activity.isOnlyQueuing || activity.awaitedAnswers > 0 ? nil : 0)
    case .test:
      // A task that a finished test has left waiting blocks no other test, so it gets the longest
      // limit.
      .init(
        idle: activity.isOver ? Deadlines.longestWait : limits.stuck,
        blocking: activity.isOver ? Deadlines.longestWait : limits.stuck,
        progress: activity.callsMovingTime > 0 ? nil : activity.actions)
    case .work(let progress):
      .init(
        busy: sharedWorkLimit, blocking: min(limits.stuck, sharedWorkLimit), progress: progress())
    case .endlessWork: .init(busy: .seconds(1))
    case .endOfStep: .init(busy: limits.busy / 10, blocking: .zero)
    case .queuedWork(let progress):
      .init(
        busy: sharedWorkLimit / 10, stalled: min(limits.stuck, sharedWorkLimit) / 10,
        progress: progress())
    }
  }
}

extension SimulationLimit {
  /// The table of timeouts for a simulation.
  func length(limits: Limits, sharedWorkLimit: Duration) -> Duration {
    switch self {
    case .work, .unseenWait: limits.busy
    case .realWork: min(limits.stuck, limits.busy)
    case .answer: limits.stuck
    // Other tests cause these delays, so a short limit that the user has set does not apply.
    case .heldUp: max(sharedWorkLimit, Limits().busy)
    case .blockedMainThread: max(limits.stuck, Limits().stuck)
    case .blockedPool: Limits().busy
    case .stopping, .leftovers: .seconds(1)
    }
  }
}
