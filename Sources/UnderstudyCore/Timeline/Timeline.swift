import Foundation

/// A simulation, as a timeline knows it.
package protocol TimelineOwner: AnyObject {
  var timeline: Timeline { get }

  /// A runtime for another timeline that is made inside it.
  func makeRuntime(reporter: FailureReporter) -> any Runtime
}

/// Virtual time that timers, clocks, notifications, location and networking all share.
///
/// Time stands still until the test moves it. Events that are due at the same instant fire one at
/// a time, in the order in which they were scheduled, so one can still cancel the next.
public final class Timeline: Sendable {
  /// The date at which a timeline starts unless it is given another: 1 January 2025, 00:00 UTC.
  public static let defaultStart: Date = Date(timeIntervalSince1970: 1_735_689_600)

  /// The timeline whose `run` the current task is inside.
  @TaskLocal package static var running: Timeline?

  /// The timeline of the simulation that the caller is in.
  package static var simulated: Timeline? { (Simulations.current as? any TimelineOwner)?.timeline }

  package let runtime: any Runtime
  /// What the seed decides. Nil outside exploration.
  package let choices: Choices?
  let agenda: Agenda
  let movers: TimeMovers
  /// The transcript for the end of the test, which must not keep the timeline alive.
  private let lastTranscript = Locked<Transcript?>(nil)
  /// The task of the latest `run`, which may block for an answer.
  private let bodyTask = Locked<WeakTask?>(nil)

  package var reporter: FailureReporter { runtime.timeouts.reporter }

  /// Makes a timeline whose wall clock reads `start`.
  public convenience init(
    start: Date = Timeline.defaultStart, limits: Limits = Limits(),
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let reporter = FailureReporter("Timeline", at: CallSite(fileID, filePath, line))
    let simulation = Simulations.current as? any TimelineOwner
    self.init(
      start: start, limits: limits,
      runtime: simulation?.makeRuntime(reporter: reporter) ?? ObservedRuntime(reporter: reporter))
  }

  package init(start: Date, limits: Limits, runtime: any Runtime, choices: Choices? = nil) {
    (self.runtime, self.choices) = (runtime, choices)
    agenda = Agenda(
      start: runtime.timeouts.reporter.accepts(start, at: nil) ? start : Self.defaultStart)
    movers = TimeMovers(timeouts: runtime.timeouts)
    runtime.timeouts.limits = limits
    enroll(in: reporter.test.run)
  }

  deinit { lastTranscript.replace(with: transcript) }

  // MARK: Time

  /// The wall clock. It moves with `elapsed`, and `setDate(_:)` moves it alone.
  public var now: Date { agenda.showDate() }

  /// The wall clock, and whether `now` has ever shown it to the test or the app.
  package var wallClock: (now: Date, wasShown: Bool) { agenda.wallClock }

  /// The virtual time that has passed since the timeline was made. It never goes back.
  public var elapsed: Duration { agenda.elapsed }

  /// When the timeline gives up and fails the test rather than hang.
  public var limits: Limits {
    get { runtime.timeouts.limits }
    set {
      runtime.timeouts.limits = newValue
      movers.hasGivenUp = false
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
    agenda.reconcileParticipants()
    agenda.setDate(date)
    for participant in agenda.participants { participant.dateWasSet() }
  }

  // MARK: Scheduling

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

  func add(_ event: Event, order: TieOrder, delay: (_ elapsed: Duration) -> Duration)
    -> ScheduledEvent
  {
    let ticket = agenda.add(event, order: order, delay: delay)
    if case .racing(let key) = order {
      runtime.admit(
        Arrival(kind: .event, key: key) { [weak agenda] in
          agenda?.rank(ticket)
          return true
        })
    }
    movers.announceChange()
    return ScheduledEvent(target: .virtual(self, ticket))
  }

  /// Adds the event that answers `wait`, and takes it off again if the wait ends in another way.
  func add<Value>(
    _ event: Event, awaitedBy wait: Wait<Value>, order: TieOrder, delay: (Duration) -> Duration
  ) {
    let handle = add(event, order: order, delay: delay)
    wait.whenEnded { _ in handle.cancel() }
    runtime.watch(
      wait,
      for: .test { [self] limit in
        diagnosis(
          "A task has waited \(limit.readable) of real time, and nothing has moved the timeline."
            + (elapsed > .zero ? "\nIt stands at \(elapsed.readable)." : ""),
          fix: "Await the work inside timeline.run { … }, or start it in a Task and advance far "
            + "enough.\nIf the test waits for something real, raise timeline.limits.stuck.")
      })
  }

  /// Answers a request whose outcome depends on who is first: at the end of this step, in the order
  /// of `key`, or at once if no call is waiting for that end.
  ///
  /// `answer` returns false if it goes on on another thread.
  package func answerInOrder(
    key: String, sender: WeakTask?, _ answer: @escaping @Sendable () -> Bool
  ) {
    guard movers.willEndStep else {
      _ = answer()
      return
    }
    let senders = [sender, bodyTask.value].compactMap { $0 }
    runtime.admit(
      Arrival(kind: .request(senders: senders), key: key) { [movers] in
        movers.noteWork()
        return answer()
      })
    movers.announceChange()
    // The call may have ended just now.
    if !movers.willEndStep { runtime.acceptAllRequests() }
  }

  /// Keeps virtual time from moving while something real is awaited. Call the result when done.
  package func holdTime(for reason: String) -> @Sendable () -> Void {
    let id = movers.hold(for: reason)
    return { self.leave(id) }
  }

  /// Whether something real is being awaited.
  package var isHeld: Bool { movers.isHeld }

  package var hasEventToCome: Bool { agenda.hasEventToCome }
  /// Unlike `pendingCount`, this never waits for a participant.
  package var eventCount: Int { agenda.pendingCount }
  package var hasEventDueNow: Bool { agenda.hasEventDueNow }

  // MARK: Advancing without waiting for tasks

  /// Moves virtual time forward and fires each event that falls due.
  ///
  /// Events due together fire in the order they were scheduled, on the calling thread, save that
  /// what belongs to the main thread fires there. This does not wait for tasks. In an `async` test,
  /// await it so that woken tasks run too. In a simulation they always do. Outside one, nor does it
  /// wait for a stub's own closure, so call `waitForRequest` first if a delay follows that.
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
    advance(to: agenda.time(of: date), fileID: fileID, filePath: filePath, line: line)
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

  /// Fires one event after the other until `condition` holds, without waiting for tasks.
  ///
  /// The test fails if `within` passes first, or if no event is left.
  public func advance(
    until condition: () -> Bool, within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    guard let goal = limit.map({ goal(after: $0, at: site) }) ?? .idle else { return }
    let hasRunOut = withoutActuallyEscaping(condition) {
      fireEvents(toward: goal, at: site, until: $0)
    }
    if hasRunOut, !condition() { reportUnmet(within: limit, at: site) }
  }

  // MARK: Advancing while tasks run

  /// Lets tasks and queues run until all of them have finished or wait. Time stands still.
  ///
  /// Events that are due now fire too. Work that waits on a real sleep or on real I/O looks idle.
  public func settle(
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async {
    await drive(toward: Goal(elapsed), at: CallSite(fileID, filePath, line))
  }

  /// Moves virtual time forward, and lets the work that each event sets off run before the next.
  ///
  /// When this returns, every task that was woken has finished or waits again. It returns at once
  /// if the test is cancelled.
  public func advance(
    by duration: Duration, isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async {
    let site = CallSite(fileID, filePath, line)
    if let goal = goal(after: duration, at: site) { await drive(toward: goal, at: site) }
  }

  /// Advances until `elapsed` equals `time`, letting woken tasks run. A past time fails the test.
  public func advance(
    to time: Duration, isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async {
    let site = CallSite(fileID, filePath, line)
    if let goal = goal(reaching: time, at: site) { await drive(toward: goal, at: site) }
  }

  /// Advances until `now` equals `date`, letting woken tasks run. A past date fails the test.
  public func advance(
    to date: Date, isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async {
    await advance(to: agenda.time(of: date), fileID: fileID, filePath: filePath, line: line)
  }

  /// Advances to an instant of the timeline's clock, letting woken tasks run.
  public func advance(
    to instant: TimelineClock.Instant, isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async {
    await advance(to: instant.offset, fileID: fileID, filePath: filePath, line: line)
  }

  /// Fires events, and lets woken tasks run, until nothing is scheduled.
  ///
  /// An endless repeat fails the test; see ``Limits/events``.
  public func runUntilIdle(
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async {
    await drive(toward: .idle, at: CallSite(fileID, filePath, line))
  }

  /// Moves time until a `condition` that awaits nothing holds at an idle moment.
  public func advance(
    until condition: () -> Bool, within limit: Duration? = nil,
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async {
    func holds() async -> Bool {
      _ = isolation  // Capturing it keeps the function on the caller's actor.
      return condition()
    }
    await advance(until: holds, within: limit, fileID: fileID, filePath: filePath, line: line)
  }

  /// Moves time from event to event, and stops at the first idle moment at which `condition` holds.
  ///
  /// The condition is checked on the caller's actor: first once the work that is under way has
  /// finished or waits, and then after each event. The test fails, and is told what was pending, if
  /// `within` passes first, or if no event is left.
  public func advance(
    until condition: () async -> Bool, within limit: Duration? = nil,
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async {
    let site = CallSite(fileID, filePath, line)
    guard let goal = limit.map({ goal(after: $0, at: site) }) ?? .idle else { return }
    checkOwner(at: site)
    guard !movers.hasGivenUp else { return }
    let call = movers.join(isRun: false)
    defer { leave(call) }
    let loop = EventLoop(self, toward: goal, mode: .steps(call: call), pauses: true)
    while !Task.isCancelled {
      await runtime.drive(loop, isolation: isolation)
      switch loop.ending {
      case .paused: if await condition() { return }
      // The condition may depend on the time itself.
      case .finished: return await condition() ? () : reportUnmet(within: limit, at: site)
      case .failed(let message): return reporter.fail(message, at: site)
      case .cancelled: return
      }
    }
  }

  /// Runs `body`, and jumps to the next event whenever everything waits.
  ///
  /// Time stops where `body` returns; later events stay scheduled. If `body` cannot finish within
  /// ``limits``, it is cancelled, the test fails, and this throws an error that ends the test.
  @discardableResult
  public func run<Value>(
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: @escaping () async throws -> Value
  ) async throws -> Value {
    let site = CallSite(fileID, filePath, line)
    checkOwner(at: site)
    let result = Locked<Result<Value, any Error>?>(nil)
    let call = movers.join(isRun: true)
    defer { leave(call) }
    // The caller is suspended while the body runs, so they never touch its captures together. The
    // task is unstructured so that a body that ignores cancellation cannot hang the test.
    let work = UncheckedSendable {
      do {
        result.replace(with: .success(try await body()))
      } catch {
        result.replace(with: .failure(error))
      }
    }
    let task = Task {
      bodyTask.replace(with: .current)
      await Self.$running.withValue(self) { await work.value() }
      movers.announceChange()
    }
    let loop = EventLoop(
      self, toward: .idle, mode: .run(call: call) { result.withLock { $0 != nil } })
    await runtime.drive(loop, isolation: isolation)
    if case .finished = loop.ending, let result = result.value { return try result.get() }
    task.cancel()
    guard case .failed(let message) = loop.ending else { throw CancellationError() }
    throw reporter.failAndStop(message, at: site)
  }

  // MARK: The calls that move time

  private func goal(after duration: Duration, at site: CallSite) -> Goal? {
    guard reporter.accepts(duration, as: "duration to advance by", at: site) else { return nil }
    return goal(reaching: elapsed + duration, at: site)
  }

  private func goal(reaching time: Duration, at site: CallSite) -> Goal? {
    let goal = Goal(time)
    if goal.tick < elapsed.nanoseconds {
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

  /// Returns whether the goal was reached before `isDone`, which is asked after each event, held.
  @discardableResult
  private func fireEvents(toward goal: Goal, at site: CallSite, until isDone: (() -> Bool)? = nil)
    -> Bool
  {
    checkOwner(at: site)
    return movers.nest { depth in
      runtime.acceptAllRequests()
      if let (cause, fix) = RepeatGuard.judge(nesting: depth) {
        reporter.fail("\(cause) \(fix)", at: site)
        return false
      }
      let call = runtime.runsWhileCallerBlocks ? movers.join(isRun: false) : nil
      defer { call.map(leave) }
      let loop = EventLoop(
        self, toward: goal, mode: call.map { .steps(call: $0) } ?? .eventsOnly,
        pauses: isDone != nil)
      while true {
        runtime.driveBlocking(loop)
        switch loop.ending {
        case .paused where isDone?() == false: continue
        case .finished: return true
        case .failed(let message): reporter.fail(message, at: site)
        case .paused, .cancelled: break
        }
        return false
      }
    }
  }

  private func drive(
    toward goal: Goal, at site: CallSite, isolation: isolated (any Actor)? = #isolation
  ) async {
    checkOwner(at: site)
    guard !movers.hasGivenUp else { return }
    let call = movers.join(isRun: false)
    defer { leave(call) }
    let loop = EventLoop(self, toward: goal, mode: .steps(call: call))
    await runtime.drive(loop, isolation: isolation)
    if case .failed(let message) = loop.ending { reporter.fail(message, at: site) }
  }

  func leave(_ id: Int) {
    movers.leave(id)
    if !movers.willEndStep { runtime.acceptAllRequests() }
  }

  private func reportUnmet(within limit: Duration?, at site: CallSite) {
    let cause =
      limit.map { "within \($0.readable), but it still does not at \(elapsed.readable)" }
      ?? "at some time, but it does not at \(elapsed.readable), and no event is left to change that"
    reporter.fail(
      diagnosis(
        "Expected the condition to hold \(cause).",
        fix: limit != nil && agenda.hasEventToCome
          ? "If what it waits for is pending, allow more time."
          : "Check that the work was started, and that what it waits for is on this timeline."),
      at: site)
  }

  // MARK: What has happened, and what is pending

  /// What has happened so far.
  public var transcript: Transcript {
    var transcript = agenda.transcript
    for line in runtime.waitingArrivals.compactMap(\.line) { transcript.append(line) }
    return transcript
  }

  /// Adds a line of the test's own to the transcript.
  public func note(_ text: String) { note(text, kind: .event, raceKey: nil) }

  /// Lines with a `raceKey` come from threads that may race, and go by that key within their step.
  func note(_ text: String, kind: EventKind, raceKey: String?) {
    guard let line = agenda.note(text, kind: kind, mayRace: raceKey != nil), let raceKey else {
      return
    }
    runtime.admit(
      Arrival(kind: .line(line), key: raceKey) { [weak agenda] in
        agenda?.append(line)
        return true
      })
  }

  /// Fails the test if a timer, a sleeper or any other event is still scheduled.
  ///
  /// Call it last, to find leaks. If a task has just been cancelled, `await settle()` first.
  public func expectNothingScheduled(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let count = pendingCount
    guard count > 0, let pending = pendingSummary else { return }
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
    agenda.reconcileParticipants()
    runtime.acceptAllRequests()
    return agenda.pendingCount
  }

  /// A failure that shows what is pending and how the transcript ends.
  package func diagnosis(_ cause: String, fix: String) -> String {
    Wording.paragraphs(cause, pendingSummary, transcriptEnding, fix)
  }

  /// An explored run's report shows the transcript itself, so its failures leave it out.
  var transcriptEnding: String? { choices == nil ? transcript.ending() : nil }

  private var pendingSummary: String? {
    agenda.reconcileParticipants()
    runtime.endStep()
    var queue = agenda.queue
    guard queue.count > 0 else { return nil }
    let entries = queue.take(first: 10).map { event in
      Transcript.Entry(
        text: event.label + (event.location.map { " (\($0))" } ?? ""),
        tick: event.due.nanoseconds, source: event.kind)
    }
    let rest = queue.count > 0 ? ["and \(queue.count) more"] : []
    return (["Pending:"] + (Transcript.table(entries) + rest).map { "  " + $0 })
      .joined(separator: "\n")
  }

  // MARK: Its test and its participants

  /// Fails the caller's test if another made the timeline, and has it wound down with that test.
  func checkOwner(at site: CallSite?) { enroll(in: reporter.checkOwner(at: site).run) }

  func enroll(in run: TestRun?) {
    run?.add(runtime) { [weak self, lastTranscript] in
      (self?.transcript ?? lastTranscript.value)?.ending(.max)
    }
  }

  /// This timeline's one participant of a type, made on first use.
  package func participant<Participant: TimelineParticipant>(make: () -> Participant) -> Participant
  {
    participant(Participant.self) ?? agenda.add(make())
  }

  package func participant<Participant: TimelineParticipant>(_ type: Participant.Type)
    -> Participant?
  {
    for case let participant as Participant in agenda.participants { return participant }
    return nil
  }

  /// Whether this was an explored or a simulated run, and that run is over.
  package var hasEnded: Bool { agenda.hasEnded }

  /// Lets go of all that a finished run has left, so that memory stays flat over many runs.
  package func end() {
    runtime.endStep()
    agenda.end()
  }
}
