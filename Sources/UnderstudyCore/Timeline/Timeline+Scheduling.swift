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
    let event = Event(label, kind: .event, site: site, options: options, action: action)
    return add(event, order: .scheduled) { _ in delay }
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
    guard reporter.accepts(range, as: "delay", at: CallSite(fileID, filePath, line)) else {
      return .refused
    }
    return schedule(
      after: choices?.pick(range, for: "delay of \(label)") ?? range.lowerBound, label: label,
      fileID: fileID, filePath: filePath, line: line, action)
  }

  func add(
    _ event: consuming Event, order: TieOrder, delay: (_ elapsed: Duration) -> Duration
  ) -> ScheduledEvent {
    var (event, order) = (event, order)
    // Work that runs one job at a time does not race.
    if case .racing = order, waits.monitor.ownsWork { order = .scheduled }
    let ticket = announce { state in
      let delay = max(delay(state.elapsed), .zero)
      if delay < .nanoseconds(1) { event.options.insert(.immediate) }
      let due = delay > .longestDelay ? Self.beyondReach : state.elapsed + delay
      return state.queue.add(event, due: due, order: order)
    }
    return ScheduledEvent(target: .virtual(self, ticket))
  }

  /// Adds the event that answers `wait`, and takes it off again if the wait ends in another way.
  func add<Value>(
    _ event: Event, awaitedBy wait: Wait<Value>, order: TieOrder, delay: (Duration) -> Duration
  ) {
    let handle = add(event, order: order, delay: delay)
    wait.whenEnded { _ in handle.cancel() }
    waits.limitUnattended(wait) { [self] limit in
      diagnosis(
        "A task has waited \(limit.readable) of real time, and nothing has moved the timeline."
          + (elapsed > .zero ? "\nIt stands at \(elapsed.readable)." : ""),
        fix: "Await the work inside timeline.run { … }, or start it in a Task and advance far "
          + "enough.\nIf the test waits for something real, raise timeline.limits.stuck.")
    }
  }

  func cancel(_ ticket: EventQueue.Ticket) {
    // The action leaves the lock as the result, because releasing it may run a user's deinit.
    _ = state.withLock { $0.queue.cancel(ticket) }
  }

  private static let beyondReach = Duration.longestDelay * 3
}
