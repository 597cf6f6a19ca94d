import Foundation

/// What every mock needs of its surroundings: its test, its timeline if it has one, and time.
package struct MockContext: Sendable {
  package let timeline: Timeline?
  private let kind: EventKind
  let reporter: FailureReporter

  /// Call this in the mock's initializer, where the test is still known.
  package init(_ name: String, kind: EventKind, timeline: Timeline?, at site: CallSite) {
    self.timeline = timeline
    self.kind = kind
    reporter = FailureReporter(name, at: site)
  }

  /// A context that reports to the timeline's own test, for a participant of that timeline.
  package init(kind: EventKind, of timeline: Timeline) {
    self.timeline = timeline
    self.kind = kind
    reporter = timeline.reporter
  }

  /// Where the mock was made.
  package var site: CallSite { reporter.site }

  /// The wall clock: the timeline's, or else the real one.
  package var now: Date { timeline?.now ?? Date() }

  /// The timeline's limits, or else the default ones.
  package var limits: Timeline.Limits { timeline?.limits ?? Timeline.Limits() }

  /// Why an event with the option `releasesWaiter` fires before its time, if it does.
  ///
  /// It is a `CancellationError` when an explored run has ended.
  package var reasonToGiveUp: (any Error)? { timeline?.reasonToGiveUp }

  /// Fails the mock's test, with the end of the transcript attached.
  package func fail(_ message: String, at site: CallSite? = nil) {
    guard timeline?.isPresumedOver != true || reporter.isInOwnersTask else { return }
    reporter.fail(Wording.paragraphs(message, timeline?.transcriptEnding), at: site)
  }

  /// Fails the test, and returns an error to throw that does not count as a second failure.
  package func failAndStop(_ message: String, at site: CallSite? = nil) -> any Error {
    reporter.failAndStop(Wording.paragraphs(message, timeline?.transcriptEnding), at: site)
  }

  /// Fails, once, if the mock has outlived its test. For the methods that a test calls.
  package func checkOwner(at site: CallSite? = nil) {
    reporter.checkOwner(at: site)
    if reporter.isInOwnersTask { timeline?.reportNeglect(at: site ?? self.site) }
  }

  /// Whether the caller is the very task that made the mock, whose test is therefore running.
  package var isInOwnersTask: Bool { reporter.isInOwnersTask }

  /// Adds a line to the transcript.
  ///
  /// Lines with a `raceKey` come from threads that race. They are held until the step ends and
  /// then ordered by key, so use one only for a line that has no effect within its step.
  package func note(_ text: @autoclosure () -> String, raceKey: String? = nil) {
    timeline?.note(text(), kind: kind, raceKey: raceKey)
  }

  /// Runs `action` after `delay`: virtual time with a timeline, real time without.
  ///
  /// A negative delay counts as none, and one beyond `Duration.longestDelay` never passes. Events
  /// with a `raceKey` that are scheduled within one step are ordered by that key.
  @discardableResult
  package func schedule(
    after delay: Duration, label: String, at site: CallSite? = nil, options: EventOptions = [],
    raceKey: String? = nil, _ action: @escaping @Sendable () -> Void
  ) -> ScheduledEvent {
    guard let timeline else {
      let timer = RealTimer(after: delay, onMain: options.contains(.onMain), action: action)
      return ScheduledEvent(target: .real(timer))
    }
    let options =
      options.contains(.releasesWaiter) ? options.union(timeline.optionsForWaiter) : options
    let event = Event(label, kind: kind, site: site ?? self.site, options: options, action: action)
    return timeline.add(event, after: delay, raceKey: raceKey)
  }

  /// Limits a task's wait for something that has no event of its own. Cancel it when the wait ends.
  package func limitWait(
    for label: String, isAwaitedByOwner: Bool, giveUp: @escaping @Sendable (any Error) -> Void
  ) -> ScheduledEvent {
    let host = timeline ?? Timeline(reporter: reporter, isHidden: true)
    let options: EventOptions = [.silent, .releasesWaiter, isAwaitedByOwner ? .awaitedByOwner : []]
    let event = Event(label, kind: kind, site: nil, options: options) {
      [weak host] in giveUp(host?.reasonToGiveUp ?? CancellationError())
    }
    return host.add(event, after: .longestDelay * 2)
  }

  /// Returns when no work is running or queued in the process, or after the limit for that.
  package func awaitRest() async {
    _ = await RestWatcher.shared.awaitRest(limit: limits.busy)
  }

  /// Keeps virtual time from moving while the mock waits on real I/O. Call the result when done.
  package func holdTime(for reason: String) -> @Sendable () -> Void {
    guard let timeline else { return {} }
    return timeline.holdTime(for: reason)
  }
}
