import Foundation

/// What every mock needs from its surroundings: the test that it reports to, and its time.
package struct MockContext: Sendable {
  private let time: any MockTime
  /// Only for behaviour that needs virtual time. Dates, delays and the transcript work without it.
  package let timeline: Timeline?
  private let kind: EventKind
  private(set) var reporter: FailureReporter

  /// Call this in the mock's initializer, where the test is still known.
  ///
  /// Inside a simulation, a mock with no timeline joins the simulation's.
  package init(
    _ name: String, kind: EventKind, timeline: Timeline?, at site: CallSite, mayWait: Bool = true
  ) {
    let timeline = timeline ?? Timeline.simulated
    self.timeline = timeline
    self.kind = kind
    reporter = FailureReporter(name, at: site, mayWait: mayWait)
    time = timeline ?? RealTime(reporter: reporter)
  }

  /// A context that reports to the timeline's own test, for a participant of that timeline.
  package init(kind: EventKind, of timeline: Timeline) {
    (time, self.timeline, self.kind, reporter) = (timeline, timeline, kind, timeline.reporter)
  }

  package var runtime: any Runtime { time.runtime }

  /// Where the mock was made.
  package var site: CallSite { reporter.site }

  /// The wall clock: the timeline's, or else the real one.
  package var now: Date { time.now }

  /// The same date for the mock's own use. Reading it does not count as showing it to the app.
  package var internalDate: Date { time.wallClock.now }

  /// The virtual time that has passed. With no timeline it stays zero.
  package var elapsed: Duration { time.elapsed }

  /// Whether racing threads need keys to put them in order. In a simulation nothing races, and with
  /// no timeline there is no order to keep.
  package var ordersRaces: Bool { time.races != nil }

  /// The decisions of the seed. Nil outside exploration.
  var choices: Choices? { time.choices }

  package var limits: Limits {
    get { runtime.timeouts.limits }
    nonmutating set { runtime.timeouts.limits = newValue }
  }

  /// A copy whose failures are reported as the calling task's own would be, for example to its
  /// `withKnownIssue`.
  package func forCaller() -> MockContext {
    reporter.checkOwnerOfWork()
    time.enroll(in: TestIdentity.ofCaller().run)
    var context = self
    context.reporter = reporter.forCaller()
    return context
  }

  /// Fails the mock's test, and appends the end of the transcript. Each `cause` is reported only
  /// once.
  package func fail(
    _ message: @autoclosure () -> String, at site: CallSite? = nil, cause: String? = nil
  ) {
    guard reporter.isNew(cause) else { return }
    reporter.fail(Wording.paragraphs(message(), time.transcriptEnding), at: site)
  }

  /// Fails the test, and returns an error to throw that does not count as a second failure.
  package func failAndStop(_ message: String, at site: CallSite? = nil) -> any Error {
    reporter.failAndStop(
      Wording.paragraphs(message, time.transcriptEnding), at: site)
  }

  /// Points out a likely mistake, once, without failing the test.
  package func hint(_ message: String) { reporter.hint(message) }

  /// Fails the caller's test if the mock was made by a test that has ended. Call it from the
  /// methods that a test calls.
  package func checkOwner(at site: CallSite? = nil) {
    time.enroll(in: reporter.checkOwner(at: site).run)
  }

  /// Runs the user's closure on this thread, so that an `#expect` in it lands in the mock's test.
  package func inTest(_ work: @escaping () -> Void) { reporter.inTest(work) }

  /// Adds a line to the transcript.
  ///
  /// Lines with a `raceKey` come from threads that race. They are held until the step ends and
  /// then ordered by key, so use one only for a line that has no effect within its step.
  package func note(_ text: @autoclosure () -> String, raceKey: String? = nil) {
    // Making the text can cost more than all else that a mock with no transcript does.
    if timeline != nil { note(.text(text()), raceKey: raceKey) }
  }

  /// Does the same for a line whose text may be made later.
  ///
  /// `awaiter` is a task that is awaiting the thing that the line describes. That task's next lines
  /// are ordered after this one.
  package func note(_ label: EventLabel, raceKey: String?, awaitedBy awaiter: WeakTask? = nil) {
    time.note(label, kind: kind, raceKey: raceKey, awaitedBy: awaiter)
  }

  /// Runs `action` after `delay`: virtual time with a timeline, real time without.
  ///
  /// A negative delay counts as none, and one beyond `Duration.longestDelay` never passes.
  @discardableResult
  package func schedule(
    after delay: Duration, label: String, at site: CallSite? = nil, options: EventOptions = [],
    order: TieOrder = .scheduled, _ action: @escaping @Sendable () -> Void
  ) -> ScheduledEvent {
    let event = Event(
      .text(label), kind: kind, site: site ?? self.site, options: options, action: action)
    return time.schedule(event, after: delay, order: order)
  }

  /// Schedules something that the app is waiting for, and that therefore must not stay pending for
  /// ever.
  ///
  /// In place of `action`, `giveUp` gets a `CancellationError` if the test ends first, and a
  /// `WaitTimeout` if the test does nothing for `limits.stuck`. Cancelling the event calls neither.
  @discardableResult
  package func scheduleAwaited(
    after delay: Duration, label: String, options: EventOptions = [], order: TieOrder = .scheduled,
    giveUp: @escaping @Sendable (any Error) -> Void, _ action: @escaping @Sendable () -> Void
  ) -> ScheduledEvent {
    scheduleAwaited(
      after: delay, label: .text(label), options: options, order: order, giveUp: giveUp, action)
  }

  /// Does the same with a label whose text may be made later.
  @discardableResult
  package func scheduleAwaited(
    after delay: Duration, label: EventLabel, options: EventOptions, order: TieOrder,
    giveUp: @escaping @Sendable (any Error) -> Void, _ action: @escaping @Sendable () -> Void
  ) -> ScheduledEvent {
    let wait = Wait<Bool>()
    wait.whenEnded { outcome in
      do { if try outcome.get() { action() } } catch { giveUp(error) }
    }
    let site = delay > .longestDelay ? nil : site
    let event = Event(label, kind: kind, site: site, options: options) { wait.answer(true) }
    time.schedule(event, after: delay, order: order, awaitedBy: wait)
    return ScheduledEvent(target: .other { wait.answer(false) })
  }

  /// Keeps virtual time from moving while the mock waits for something real. Call the returned
  /// closure when that wait is over.
  package func holdTime(for reason: String) -> @Sendable () -> Void {
    let running = Timeline.running === timeline ? nil : Timeline.running
    let releases = [timeline, running].compactMap { $0?.runtime.holdTime(for: reason) }
    return { for release in releases { release() } }
  }

  // MARK: Exploration

  // The decisions that a mock leaves to exploration.

  /// Whether the mock belongs to a run of an exploration.
  package var isExplored: Bool { choices != nil }

  /// A delay from `range`: the lower bound, unless the timeline is being explored.
  package func pick(_ range: ClosedRange<Duration>, for label: @autoclosure () -> String)
    -> Duration
  {
    choices?.pick(range, for: label()) ?? range.lowerBound
  }

  /// Whether to inject a fault. That never happens unless the timeline is being explored.
  package func happens(probability: Double, _ label: @autoclosure () -> String) -> Bool {
    choices?.fault(among: ["happened"], probability: probability, for: label()) != nil
  }
}

// Each check fails the test, and returns false, if the value is one that no mock can act on.
extension MockContext {
  package func accepts(_ duration: Duration, as role: String, at site: CallSite? = nil) -> Bool {
    reporter.accepts(duration, as: role, at: site)
  }

  package func accepts(
    _ range: ClosedRange<Duration>, as role: String, at site: CallSite? = nil
  ) -> Bool {
    reporter.accepts(range, as: role, at: site)
  }

  package func accepts(probability: Double, at site: CallSite) -> Bool {
    reporter.accepts(probability: probability, at: site)
  }
}
