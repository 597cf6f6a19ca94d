extension Timeline {
  /// Schedules `action` to run when `delay` of virtual time has passed.
  ///
  /// An action that is scheduled on the main thread runs there. Any other runs on the thread that
  /// moves time, and not on the actor that scheduled it. A negative delay, or one above 100 years, fails the test.
  ///
  /// - Parameters:
  ///   - delay: How long from now the action is due.
  ///   - label: The event's line in the transcript.
  ///   - fileID: The caller's file.
  ///   - filePath: The caller's path.
  ///   - line: The caller's line.
  ///   - action: What to do then.
  @discardableResult
  public func schedule(
    after delay: Duration, label: String = "scheduled work",
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ action: @escaping () -> Void
  ) -> ScheduledEvent {
    let site = CallSite(fileID, filePath, line)
    guard reporter.accepts(delay, as: "delay", at: site) else { return .refused }
    let options: EventOptions = MainThread.isCurrent ? .onMain : []
    return add(
      Event(label, kind: .event, site: site, options: options, action: action), after: delay)
  }

  /// Schedules `action` after a delay that exploration draws from `range`.
  ///
  /// Outside exploration the delay is the lower bound.
  @discardableResult
  public func schedule(
    after range: ClosedRange<Duration>, label: String = "scheduled work",
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ action: @escaping () -> Void
  ) -> ScheduledEvent {
    let context = MockContext(kind: .event, of: self)
    guard context.accepts(range, as: "delay", at: CallSite(fileID, filePath, line)) else {
      return .refused
    }
    return schedule(
      after: context.pick(range, for: "delay of \(label)"), label: label,
      fileID: fileID, filePath: filePath, line: line, action)
  }

  func add(_ event: Event, after delay: Duration, raceKey: String? = nil) -> ScheduledEvent {
    add(event, raceKey: raceKey) { _ in delay }
  }

  func add(_ event: Event, until time: Duration, raceKey: String?) -> ScheduledEvent {
    add(event, raceKey: raceKey) { elapsed in time - elapsed }
  }

  private func add(
    _ event: Event, raceKey: String?, delay: (_ elapsed: Duration) -> Duration
  ) -> ScheduledEvent {
    var event = event
    let isAwaited = event.options.contains(.releasesWaiter)
    let (ticket, waiting) = state.withLock { state in
      let delay = max(delay(state.elapsed), .zero)
      if delay < .nanoseconds(1) { event.options.insert(.immediate) }
      let due = delay > .longestDelay ? Self.beyondReach : state.elapsed + delay
      return (state.queue.add(event, due: due, raceKey: raceKey), state.drivers.takeWaiting())
    }
    for signal in waiting { signal.resolve(()) }
    if isAwaited { watchForNeglect() }
    return ScheduledEvent(target: .virtual(self, ticket))
  }

  func cancel(_ ticket: EventQueue.Ticket) {
    // The action leaves the lock as the result, because releasing it may run a user's deinit.
    _ = state.withLock { $0.queue.cancel(ticket) }
  }

  private static let beyondReach = Duration.longestDelay * 3
}
