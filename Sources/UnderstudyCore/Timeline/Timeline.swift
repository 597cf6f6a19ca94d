import Foundation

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
  package static var simulated: Timeline? { TimelineOwner.current?.timeline }

  package let runtime: any Runtime
  /// What the seed decides. Nil outside exploration.
  package let choices: Choices?
  package let agenda: Agenda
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
    let simulation = TimelineOwner.current
    self.init(
      start: start, limits: limits,
      runtime: simulation?.makeRuntime(reporter: reporter) ?? ObservedRuntime(reporter: reporter))
  }

  package init(start: Date, limits: Limits, runtime: any Runtime, choices: Choices? = nil) {
    (self.runtime, self.choices) = (runtime, choices)
    agenda = Agenda(
      start: runtime.timeouts.reporter.accepts(start, at: nil) ? start : Self.defaultStart)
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
    set { runtime.timeouts.limits = newValue }
  }

  /// Sets the wall clock, forward or back, as when the user changes the date.
  ///
  /// No time elapses and nothing fires: timers and sleepers count elapsed time.
  public func setDate(
    _ date: Date,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    guard reporter.accepts(date, at: CallSite(fileID, filePath, line)) else { return }
    agenda.participants.reconcile()
    agenda.setDate(date)
    agenda.participants.dateWasSet()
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
    let event = Event(.text(label), kind: .event, site: site, options: options, action: action)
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

  /// See `Agenda.add`.
  package func add(
    _ event: Event, order: TieOrder = .scheduled, isCancelled: (@Sendable () -> Bool)? = nil,
    delay: (_ elapsed: Duration) -> Duration
  ) -> ScheduledEvent {
    let ticket = agenda.add(event, order: order, isCancelled: isCancelled, delay: delay)
    if case .racing(let key) = order {
      admit(.event, key: key) { [weak agenda] in
        agenda?.rank(ticket)
        return nil
      }
    }
    runtime.goalsMayProceed()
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
  /// If `answer` continues on another thread, it returns a wait for the end of that work.
  package func answerInOrder(
    key: String, sender: WeakTask?, _ answer: @escaping @Sendable () -> Wait<Void>?
  ) {
    admit(.request(senders: [sender, bodyTask.value].compactMap { $0 }), key: key, accept: answer)
  }

  private func admit(
    _ kind: Arrival.Kind, key: String, accept: @escaping @Sendable () -> Wait<Void>?
  ) {
    guard let races = runtime.races else {
      _ = accept()
      return
    }
    races.admit(Arrival(kind: kind, key: key, accept: accept))
  }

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
    if let end = time(after: duration, at: site) { pursueBlocking(goal(until: end), at: site) }
  }

  /// Advances until `elapsed` equals `time`, without waiting for tasks. A past time fails the test.
  public func advance(
    to time: Duration,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    if canReach(time, at: site) { pursueBlocking(goal(until: time), at: site) }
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
    pursueBlocking(goal(), at: CallSite(fileID, filePath, line))
  }

  /// Fires one event after the other until `condition` holds, without waiting for tasks.
  ///
  /// The test fails if `within` passes first, or if no event is left.
  public func advance(
    until condition: () -> Bool, within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    let end = limit.flatMap { time(after: $0, at: site) }
    guard limit == nil || end != nil else { return }
    let outcome = pursueBlocking(goal(until: end, pauses: true), at: site) { !condition() }
    // The condition may depend on the time itself.
    if case .reached = outcome, !condition() {
      reporter.fail(diagnoses.unmetCondition(within: limit), at: site)
    }
  }

  // MARK: Advancing while tasks run

  /// Lets tasks and queues run until all of them have finished or wait. Time stands still.
  ///
  /// Events that are due now fire too. Work that waits on a real sleep or on real I/O looks idle.
  public func settle(
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async {
    await pursue(goal(until: elapsed), at: CallSite(fileID, filePath, line))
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
    if let end = time(after: duration, at: site) { await pursue(goal(until: end), at: site) }
  }

  /// Advances until `elapsed` equals `time`, letting woken tasks run. A past time fails the test.
  public func advance(
    to time: Duration, isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async {
    let site = CallSite(fileID, filePath, line)
    if canReach(time, at: site) { await pursue(goal(until: time), at: site) }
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
    await pursue(goal(), at: CallSite(fileID, filePath, line))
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
    let end = limit.flatMap { time(after: $0, at: site) }
    guard limit == nil || end != nil else { return }
    let outcome = await pursue(goal(until: end, pauses: true), at: site) { await !condition() }
    // The condition may depend on the time itself.
    if case .reached = outcome, await !condition() {
      reporter.fail(diagnoses.unmetCondition(within: limit), at: site)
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
    let goal = goal { result.withLock { $0 != nil } }
    runtime.begin(goal)
    defer { runtime.end(goal) }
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
      runtime.goalsMayProceed()
    }
    let outcome = await runtime.pursue(goal, isolation: isolation)
    if case .reached = outcome, let result = result.value { return try result.get() }
    let message = failure(of: outcome)
    task.cancel()
    guard let message else { throw CancellationError() }
    throw reporter.failAndStop(message, at: site)
  }

  // MARK: Goals

  /// A goal that ends at a time, or when `isDone` holds, or else when nothing is scheduled.
  package func goal(until end: Duration? = nil, pauses: Bool = false, isDone: (() -> Bool)? = nil)
    -> Goal
  {
    Goal(on: agenda, until: end, isDone: isDone, pauses: pauses, choices: choices) {
      [timeouts = runtime.timeouts] in timeouts.limits
    }
  }

  /// The message for a goal that has failed.
  package func failure(of outcome: Goal.Outcome) -> String? {
    guard case .failed(let (cause, fix)) = outcome else { return nil }
    let awaited = participant(AwaitedItems.self)?.summary
    return diagnosis(Wording.paragraphs(cause, awaited, runtime.blockedWork), fix: fix)
  }

  private func time(after duration: Duration, at site: CallSite) -> Duration? {
    guard reporter.accepts(duration, as: "duration to advance by", at: site) else { return nil }
    let time = elapsed + duration
    return canReach(time, at: site) ? time : nil
  }

  private func canReach(_ time: Duration, at site: CallSite) -> Bool {
    if time.nanoseconds < agenda.elapsedNanoseconds {
      reporter.fail(
        "Cannot advance to \(time.readable): the timeline is already at \(elapsed.readable). "
          + "To turn the wall clock back, use setDate(_:).", at: site)
    } else if time > .never {
      reporter.fail("Cannot advance to \(time.readable): a timeline lasts 200 years.", at: site)
    } else {
      return true
    }
    return false
  }

  @discardableResult
  private func pursueBlocking(_ goal: Goal, at site: CallSite, while goesOn: () -> Bool = { true })
    -> Goal.Outcome
  {
    checkOwner(at: site)
    let outcome = runtime.pursueBlocking(goal, while: goesOn)
    if let message = failure(of: outcome) { reporter.fail(message, at: site) }
    return outcome
  }

  @discardableResult
  private func pursue(
    _ goal: Goal, at site: CallSite, isolation: isolated (any Actor)? = #isolation,
    while goesOn: () async -> Bool = { true }
  ) async -> Goal.Outcome {
    checkOwner(at: site)
    runtime.begin(goal)
    defer { runtime.end(goal) }
    while true {
      let outcome = await runtime.pursue(goal, isolation: isolation)
      if case .paused = outcome, await goesOn() { continue }
      if let message = failure(of: outcome) { reporter.fail(message, at: site) }
      return outcome
    }
  }

  // MARK: What has happened, and what is pending

  /// What has happened so far.
  public var transcript: Transcript {
    var transcript = agenda.transcript
    for arrival in runtime.races?.waitingArrivals ?? [] {
      if let line = arrival.line { transcript.append(line) }
    }
    return transcript
  }

  /// Adds a line of the test's own to the transcript.
  public func note(_ text: String) { note(.text(text), kind: .event, raceKey: nil) }

  /// Lines with a `raceKey` come from threads that may race, and go by that key within their step.
  ///
  /// A task that has awaited such a line goes on under its key, so that the cause stays first.
  func note(
    _ text: EventLabel, kind: EventKind, raceKey: String?, awaitedBy awaiter: WeakTask? = nil
  ) {
    let raceKey = raceKey ?? runtime.races?.keyOfLineAwaitedByCaller
    guard let line = agenda.note(text, kind: kind, mayRace: raceKey != nil), let raceKey else {
      return
    }
    admit(.line(line, awaitedBy: awaiter), key: raceKey) { [weak agenda] in
      agenda?.append(line)
      return nil
    }
  }

  /// Fails the test if a timer, a sleeper or any other event is still scheduled.
  ///
  /// Call it last, to find leaks. If a task has just been cancelled, `await settle()` first.
  public func expectNothingScheduled(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let count = pendingCount
    guard count > 0 else { return }
    reporter.fail(diagnoses.leakedEvents(count: count), at: CallSite(fileID, filePath, line))
  }

  /// How many events are scheduled and have neither fired nor been cancelled.
  public var pendingCount: Int {
    noticeUnannouncedChanges()
    runtime.races?.acceptAllRequests()
    return agenda.pendingCount
  }

  /// Catches up with the timers and work items that were moved or cancelled without notice.
  package func noticeUnannouncedChanges() {
    agenda.participants.reconcile()
    agenda.discardCancelled()
  }

  var diagnoses: TimelineDiagnosis { TimelineDiagnosis(timeline: self) }

  /// A failure that shows what is pending and how the transcript ends.
  package func diagnosis(_ cause: String, fix: String) -> String {
    diagnoses.message(cause, fix: fix)
  }

  // MARK: Its test and its participants

  /// Fails the caller's test if another made the timeline, and has it wound down with that test.
  func checkOwner(at site: CallSite?) { enroll(in: reporter.checkOwner(at: site).run) }

  func enroll(in run: TestRun?) {
    run?.add(runtime) { [weak self, lastTranscript] in
      (self?.transcript ?? lastTranscript.value)?.ending(.max)
    }
  }

  /// This timeline's one object of a type, made on first use and released when the timeline ends.
  ///
  /// One that is a `TimelineParticipant` also takes part in each step.
  package func participant<Object: AnyObject & Sendable>(make: () -> Object) -> Object {
    participant(Object.self) ?? agenda.participants.add(make())
  }

  package func participant<Object: AnyObject & Sendable>(_ type: Object.Type) -> Object? {
    agenda.participants.object(type)
  }

  /// Whether this was an explored or a simulated run, and that run is over.
  package var hasEnded: Bool { agenda.hasEnded }

  /// Lets go of all that a finished run has left, so that memory stays flat over many runs.
  package func end() {
    runtime.races?.endStep()
    agenda.end()
  }
}
