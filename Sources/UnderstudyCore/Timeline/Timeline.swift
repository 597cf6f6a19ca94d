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
    state = Locked(
      TimelineState(start: start, limits: reporter.accepts(limits) ? limits : Limits()))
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
      guard reporter.accepts(newValue) else { return }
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

  /// Adds a line of the test's own to the transcript.
  public func note(_ text: String) { note(text, kind: .event, raceKey: nil) }

  /// Whether this was an explored run, and that run is over.
  package var hasEnded: Bool { state.withLock { $0.hasEnded } }

  func note(_ text: String, kind: EventKind, raceKey: String?) {
    state.withLock { $0.note(text, kind: kind, raceKey: raceKey) }
  }

  /// An explored run's report shows the transcript itself, so its failures leave it out.
  var transcriptEnding: String? { choices == nil ? transcript.ending() : nil }
}
