import Foundation

/// Virtual time that timers, clocks, notifications, location and networking all share.
///
/// Time stands still until the test moves it. Events that are due at the same instant fire one at
/// a time, in the order in which they were scheduled, so one can still cancel the next.
public final class Timeline: Sendable {
  /// The date at which a timeline starts unless it is given another: 1 January 2025, 00:00 UTC.
  public static let defaultStart: Date = Date(timeIntervalSince1970: 1_735_689_600)

  let state: Locked<TimelineState>
  let reporter: FailureReporter
  /// What the seed decides. Nil outside exploration.
  let choices: Choices?
  /// Whether it only limits a wait of a mock that has no timeline.
  let isHidden: Bool

  /// Makes a timeline whose wall clock reads `start`.
  public convenience init(
    start: Date = Timeline.defaultStart, limits: Limits = Limits(),
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let reporter = FailureReporter("Timeline", at: CallSite(fileID, filePath, line))
    self.init(start: start, limits: limits, reporter: reporter)
  }

  init(
    start: Date = Timeline.defaultStart, limits: Limits = Limits(), reporter: FailureReporter,
    choices: Choices? = nil, isHidden: Bool = false
  ) {
    let start = reporter.accepts(start, at: nil) ? start : Self.defaultStart
    state = Locked(TimelineState(start: start, limits: limits))
    self.reporter = reporter
    self.choices = choices
    self.isHidden = isHidden
  }

  deinit { state.withLock { $0.watch.timer }?.cancel() }

  /// The wall clock. It moves with `elapsed`, and `setDate(_:)` moves it alone.
  public var now: Date { state.withLock { $0.now } }

  /// The virtual time that has passed since the timeline was made. It never goes back.
  public var elapsed: Duration { state.withLock { $0.elapsed } }

  /// What has happened so far.
  public var transcript: Transcript { state.withLock { $0.transcript } }

  /// When the timeline gives up and fails the test rather than hang.
  public var limits: Limits {
    get { state.withLock { $0.limits } }
    set {
      state.withLock {
        $0.limits = newValue
        $0.drivers.hasGivenUp = false
        if $0.watch.timer != nil { armWatch(&$0) }
      }
    }
  }

  /// Sets the wall clock, forward or back, as when the user changes the date.
  ///
  /// No time elapses and nothing fires: timers and sleepers count elapsed time.
  public func setDate(
    _ date: Date,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    guard reporter.accepts(date, at: CallSite(fileID, filePath, line)) else { return }
    reconcileParticipants()
    defer { for participant in state.withLock({ $0.participants }) { participant.dateWasSet() } }
    state.withLock { state in
      let jump =
        Duration(clampingSeconds: (date.timeIntervalSince(state.now) * 1e3).rounded()) / 1000
      state.wallClock = (date, state.elapsed)
      state.note("date moved by \(jump.readable)", kind: .clock)
    }
  }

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

  /// Adds a line of the test's own to the transcript.
  public func note(_ text: String) { note(text, kind: .event, raceKey: nil) }

  /// Fails the test if a timer, a sleeper or any other event is still scheduled.
  ///
  /// Call it last, to find leaks. If a task has just been cancelled, `await settle()` first.
  public func expectNothingScheduled(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    guard let pending = pendingSummary else { return }
    let count = pendingCount
    reporter.fail(
      Wording.paragraphs(
        "Expected nothing to be scheduled at \(elapsed.readable), but "
          + "\(Wording.count(count, "event")) \(count == 1 ? "is" : "are") pending.",
        pending, transcriptEnding,
        "Invalidate the timer or cancel the task when its owner is done, or let it finish first."),
      at: CallSite(fileID, filePath, line))
  }

  /// How many events are scheduled and have neither fired nor been cancelled.
  public var pendingCount: Int {
    reconcileParticipants()
    return state.withLock { $0.queue.count }
  }

  /// Whether this was an explored run, and that run is over.
  package var hasEnded: Bool { state.withLock { $0.hasEnded } }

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
    if isAwaited, reporter.isInOwnersTask {
      event.options.insert(.awaitedByOwner)
    }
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

  func note(_ text: String, kind: EventKind, raceKey: String?) {
    state.withLock { $0.note(text, kind: kind, raceKey: raceKey) }
  }

  /// An explored run's report shows the transcript itself, so its failures leave it out.
  var transcriptEnding: String? { choices == nil ? transcript.ending() : nil }

  var pendingSummary: String? {
    reconcileParticipants()
    let queue = state.withLock { $0.queue }
    guard queue.count > 0 else { return nil }
    let entries = queue.upcoming(10).map { event in
      Transcript.Entry(
        text: event.label + (event.location.map { " (\($0))" } ?? ""),
        tick: event.due.nanoseconds, source: event.kind)
    }
    let rest = queue.count > entries.count ? ["and \(queue.count - entries.count) more"] : []
    return (["Pending:"] + (Transcript.table(entries) + rest).map { "  " + $0 })
      .joined(separator: "\n")
  }

  private static let beyondReach = Duration.longestDelay * 3
}
