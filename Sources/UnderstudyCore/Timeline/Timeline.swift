import Foundation

/// Virtual time that timers, clocks, notifications, location and networking all share.
///
/// Time stands still until the test moves it. Events that are due at the same instant fire one at
/// a time, in the order in which they were scheduled, so one can still cancel the next.
public final class Timeline: Sendable {
  /// The date at which a timeline starts unless it is given another: 1 January 2025, 00:00 UTC.
  public static let defaultStart: Date = Date(timeIntervalSince1970: 1_735_689_600)

  let state: Locked<TimelineState>
  /// Gives the waits on this timeline their limits.
  package let waits: Timeouts
  /// What the seed decides. Nil outside exploration.
  package let choices: Choices?

  /// The timeline whose `run` the current task is inside.
  @TaskLocal package static var running: Timeline?

  package var reporter: FailureReporter { waits.reporter }

  /// Makes a timeline whose wall clock reads `start`.
  public convenience init(
    start: Date = Timeline.defaultStart, limits: Limits = Limits(),
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let reporter = FailureReporter("Timeline", at: CallSite(fileID, filePath, line))
    let monitor = Self.simulated?.waits.monitor ?? ProcessMonitor.shared
    self.init(start: start, limits: limits, reporter: reporter, monitor: monitor)
    guard monitor.ownsWork else { return }
    reporter.hint(
      "This Timeline was made inside a simulation, whose sleeps and dates it does not move. "
        + "Use Simulation.timeline.")
  }

  package init(
    start: Date, limits: Limits, reporter: FailureReporter, choices: Choices? = nil,
    monitor: any WorkMonitor = ProcessMonitor.shared
  ) {
    state = Locked(
      TimelineState(start: reporter.accepts(start, at: nil) ? start : Self.defaultStart))
    self.choices = choices
    waits = Timeouts(reporter: reporter, monitor: monitor)
    waits.limits = limits
    waits.provideTranscript { [weak self] in self?.transcript.ending(.max) }
  }

  deinit { waits.provideTranscript { [transcript] in transcript.ending(.max) } }

  /// The wall clock. It moves with `elapsed`, and `setDate(_:)` moves it alone.
  public var now: Date {
    state.withLock { state in
      state.hasShownDate = true
      return state.now
    }
  }

  /// The wall clock, and whether `now` has ever shown it to the test or the app.
  package var wallClock: (now: Date, wasShown: Bool) {
    state.withLock { ($0.now, $0.hasShownDate) }
  }

  /// The virtual time that has passed since the timeline was made. It never goes back.
  public var elapsed: Duration { state.withLock { $0.elapsed } }

  /// What has happened so far.
  public var transcript: Transcript { state.withLock { $0.transcript } }

  /// When the timeline gives up and fails the test rather than hang.
  public var limits: Limits {
    get { waits.limits }
    set {
      waits.limits = newValue
      state.withLock { $0.turns.hasGivenUp = false }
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

  /// Whether this was an explored or a simulated run, and that run is over.
  package var hasEnded: Bool { state.withLock { $0.hasEnded } }

  func note(_ text: String, kind: EventKind, raceKey: String?) {
    let raceKey = waits.monitor.ownsWork ? nil : raceKey
    state.withLock { $0.note(text, kind: kind, raceKey: raceKey) }
  }

  /// Lets go of all that a finished run has left, so that memory stays flat over many runs.
  package func end() {
    state.withLock { $0.hasEnded = true }
    reconcileParticipants()
    // Both are released outside the lock.
    _ = state.withLock { $0.queue.take(first: .max) }
    state.replace(\.participants, with: [])
  }

  /// An explored run's report shows the transcript itself, so its failures leave it out.
  var transcriptEnding: String? { choices == nil ? transcript.ending() : nil }
}
