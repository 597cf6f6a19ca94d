import Foundation

extension Timeline {
  /// Moves virtual time forward and fires each event that falls due.
  ///
  /// Events due together fire in the order they were scheduled, on the calling thread, save that
  /// what belongs to the main thread fires there. This does not wait for tasks. In an `async` test,
  /// await it so that woken tasks run too.
  public func advance(
    by duration: Duration,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    if let goal = goal(after: duration, at: site) { fireEvents(toward: goal, at: site) }
  }

  /// Advances until `elapsed` equals `time`, without waiting for tasks. A past time fails the test.
  public func advance(
    to time: Duration,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    if let goal = goal(reaching: time, at: site) { fireEvents(toward: goal, at: site) }
  }

  /// Advances until `now` equals `date`, without waiting for tasks. A past date fails the test.
  public func advance(
    to date: Date,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    advance(to: time(of: date), fileID: fileID, filePath: filePath, line: line)
  }

  /// Advances to an instant of the timeline's clock, without waiting for tasks.
  public func advance(
    to instant: TimelineClock.Instant,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    advance(to: instant.offset, fileID: fileID, filePath: filePath, line: line)
  }

  /// Fires events until nothing is scheduled, without waiting for tasks.
  ///
  /// An endless repeat fails the test; see ``Limits/events``.
  public func runUntilIdle(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    fireEvents(toward: .idle, at: CallSite(fileID, filePath, line))
  }

  func goal(after duration: Duration, at site: CallSite) -> Goal? {
    guard reporter.accepts(duration, as: "duration to advance by", at: site) else { return nil }
    return goal(reaching: elapsed + duration, at: site)
  }

  func goal(reaching time: Duration, at site: CallSite) -> Goal? {
    let goal = Goal(time)
    if goal.tick < state.withLock({ $0.tick }) {
      reporter.fail(
        "Cannot advance to \(time.readable): the timeline is already at \(elapsed.readable). "
          + "To turn the wall clock back, use setDate(_:).", at: site)
    } else if time > .longestDelay * 2 {
      reporter.fail("Cannot advance to \(time.readable): a timeline lasts 200 years.", at: site)
    } else {
      return goal
    }
    return nil
  }

  /// The elapsed time at which the wall clock reads `date`, to the microsecond that a date keeps.
  func time(of date: Date) -> Duration {
    state.withLock { state in
      let microseconds = (date.timeIntervalSince(state.now) * 1e6).rounded()
      let seconds = (microseconds / 1e6).rounded(.down)
      return state.elapsed + Duration(clampingSeconds: seconds)
        + Duration(clampingSeconds: microseconds - seconds * 1e6) / 1_000_000
    }
  }

  /// Moves to the next event that is due and takes it; with none, moves to the goal.
  func takeEvent(toward goal: Goal) -> Event? {
    var isReconciled = false
    while true {
      switch state.withLock({ $0.step(toward: goal, isReconciled: isReconciled, choices: choices) })
      {
      case .fire(let event): return event
      case .nothingDue: return nil
      case .reconcile:
        reconcileParticipants()
        isReconciled = true
      }
    }
  }

  private func fireEvents(toward goal: Goal, at site: CallSite) {
    reporter.checkOwner(at: site)
    waits.enroll()
    waits.noteProgress(movers: 1)
    defer { waits.noteProgress(movers: -1) }
    let depth = state.withLock { state in
      state.turns.nesting += 1
      return state.turns.nesting
    }
    defer { state.withLock { $0.turns.nesting -= 1 } }
    runAllRacingWork()
    if let (cause, fix) = RepeatGuard.judge(nesting: depth) {
      reporter.fail("\(cause) \(fix)", at: site)
    } else if case .failed(let message) = EventLoop(self, toward: goal, turn: nil).runBlocking() {
      reporter.fail(message, at: site)
    }
  }
}
