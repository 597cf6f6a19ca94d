import Foundation

/// What every mock needs of its surroundings: its test, its timeline if it has one, and time.
package struct MockContext: Sendable {
  package let timeline: Timeline?
  /// It is the timeline's, if there is one.
  package let runtime: any Runtime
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
    runtime = timeline?.runtime ?? ObservedRuntime(reporter: reporter)
    if timeline == nil { reporter.test.run?.add(runtime) }
  }

  /// A context that reports to the timeline's own test, for a participant of that timeline.
  package init(kind: EventKind, of timeline: Timeline) {
    (self.timeline, self.kind, reporter, runtime) = (
      timeline, kind, timeline.reporter, timeline.runtime
    )
  }

  /// Where the mock was made.
  package var site: CallSite { reporter.site }

  /// The wall clock: the timeline's, or else the real one.
  package var now: Date { timeline?.now ?? Date() }

  package var limits: Limits {
    get { runtime.timeouts.limits }
    nonmutating set { runtime.timeouts.limits = newValue }
  }

  /// A context whose failures go where the calling task's own would, as into its `withKnownIssue`.
  package func forCaller() -> MockContext {
    reporter.checkOwnerOfWork()
    enroll(in: TestIdentity.ofCaller().run)
    var context = self
    context.reporter = reporter.forCaller()
    return context
  }

  /// Fails the mock's test, with the end of the transcript attached, and once for each `cause`.
  package func fail(
    _ message: @autoclosure () -> String, at site: CallSite? = nil, cause: String? = nil
  ) {
    guard reporter.isNew(cause) else { return }
    reporter.fail(Wording.paragraphs(message(), timeline?.diagnoses.transcriptEnding), at: site)
  }

  /// Fails the test, and returns an error to throw that does not count as a second failure.
  package func failAndStop(_ message: String, at site: CallSite? = nil) -> any Error {
    reporter.failAndStop(
      Wording.paragraphs(message, timeline?.diagnoses.transcriptEnding), at: site)
  }

  /// Points out a likely mistake, once, without failing the test.
  package func hint(_ message: String) { reporter.hint(message) }

  /// Fails the caller's test if the mock has outlived its own. For the methods that a test calls.
  package func checkOwner(at site: CallSite? = nil) {
    enroll(in: reporter.checkOwner(at: site).run)
  }

  /// Has the mock's waits cancelled when that run ends.
  private func enroll(in run: TestRun?) {
    if let timeline { timeline.enroll(in: run) } else { run?.add(runtime) }
  }

  /// Runs the user's closure on this thread, so that an `#expect` in it lands in the mock's test.
  package func inTest(_ work: @escaping () -> Void) { reporter.inTest(work) }

  /// Adds a line to the transcript.
  ///
  /// Lines with a `raceKey` come from threads that race. They are held until the step ends and
  /// then ordered by key, so use one only for a line that has no effect within its step.
  package func note(_ text: @autoclosure () -> String, raceKey: String? = nil) {
    timeline?.note(.text(text()), kind: kind, raceKey: raceKey)
  }

  /// Does the same for a line whose text may be made later.
  ///
  /// `awaiter` is a task that waits for what the line tells of. Its own next lines come after it.
  package func note(_ label: EventLabel, raceKey: String?, awaitedBy awaiter: WeakTask? = nil) {
    timeline?.note(label, kind: kind, raceKey: raceKey, awaitedBy: awaiter)
  }

  /// Runs `action` after `delay`: virtual time with a timeline, real time without.
  ///
  /// A negative delay counts as none, and one beyond `Duration.longestDelay` never passes.
  @discardableResult
  package func schedule(
    after delay: Duration, label: String, at site: CallSite? = nil, options: EventOptions = [],
    order: TieOrder = .scheduled, _ action: @escaping @Sendable () -> Void
  ) -> ScheduledEvent {
    guard let timeline else {
      let wait = RealDelays.wait(
        delay, of: reporter, onMain: options.contains(.onMain), then: action)
      return ScheduledEvent(target: .other { wait.cancel() })
    }
    let event = Event(
      .text(label), kind: kind, site: site ?? self.site, options: options, action: action)
    return timeline.add(event, order: order) { _ in delay }
  }

  /// Does the same for something that the app waits for, which must not be left hanging.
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
    let isNever = delay > .longestDelay
    if timeline == nil, !isNever {
      // A real delay is listed nowhere.
      return schedule(after: delay, label: "", options: options, action)
    }
    let wait = Wait<Bool>()
    wait.whenEnded { outcome in
      do { if try outcome.get() { action() } } catch { giveUp(error) }
    }
    if let timeline {
      let event = Event(label, kind: kind, site: isNever ? nil : site, options: options) {
        wait.answer(true)
      }
      timeline.add(event, awaitedBy: wait, order: order) { _ in delay }
    } else {
      runtime.watch(
        wait,
        for: .test { limit in
          """
          A task has waited \(limit.readable) of real time, and nothing has answered.

          Pending: \(label.text)

          Give the answer before awaiting it, or start the work in a Task and answer then.
          """
        })
    }
    return ScheduledEvent(target: .other { wait.answer(false) })
  }

  /// Keeps virtual time from moving while the mock waits for something real. Call the result then.
  package func holdTime(for reason: String) -> @Sendable () -> Void {
    let running = Timeline.running === timeline ? nil : Timeline.running
    let releases = [timeline, running].compactMap { $0?.runtime.holdTime(for: reason) }
    return { for release in releases { release() } }
  }

  // MARK: Exploration

  // The decisions that a mock leaves to exploration.

  /// Whether the mock belongs to a run of an exploration.
  package var isExplored: Bool { timeline?.choices != nil }

  /// A delay from `range`: the lower bound, unless the timeline is being explored.
  package func pick(_ range: ClosedRange<Duration>, for label: @autoclosure () -> String)
    -> Duration
  {
    timeline?.choices?.pick(range, for: label()) ?? range.lowerBound
  }

  /// Whether a fault strikes: never, unless the timeline is being explored.
  package func happens(probability: Double, _ label: @autoclosure () -> String) -> Bool {
    timeline?.choices?.fault(among: ["happened"], probability: probability, for: label()) != nil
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
