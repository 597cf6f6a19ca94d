/// What went wrong and what to do about it. A timeline puts what is pending between the two.
package typealias Diagnosis = (cause: String, fix: String)

/// What one call that moves time wants, and how far it has come.
///
/// A timeline gives the goal to its runtime. Each time that the work is idle, the runtime asks the
/// goal for its `nextStep` and carries that out. So the order of events and the meaning of
/// `advance`, `runUntilIdle` and `run` are written here, once for both runtimes.
///
/// Sendable because only one thread at a time works on it: its caller, or the runtime while the
/// caller waits.
package final class Goal: @unchecked Sendable {
  package enum Outcome: Sendable {
    case reached
    /// The work is idle, and the caller has asked to look. Pursuing the goal again goes on.
    case paused
    case cancelled
    case failed(Diagnosis)
  }

  package enum Step {
    /// Time has moved to this event. Run its action, and let the work become idle again.
    case fire(Event)
    /// Release this cancelled event, which may run the user's code, and ask again.
    case discard(Event)
    /// Call `reconcile`, which may block, and ask again with `isReconciled`.
    case reconcile
    /// A `run` is not done and nothing is scheduled, so only other work can help.
    case noEvent
    case end(Outcome)
  }

  package let agenda: Agenda
  package let choices: Choices?
  /// Whether it pauses before each event.
  package let pauses: Bool
  /// Whether it has paused since the last event, and so need not wait for idle again.
  private(set) var hasPaused = false
  /// The time at which an `advance` ends.
  private let endTime: Duration?
  private let lastTick: Int64
  /// Set for a `run`, which goes on until this is true.
  private let isDone: (() -> Bool)?
  private let limits: () -> Limits
  /// Made at the first event, because the body of a `run` may begin by setting the limits.
  private var repeats: RepeatGuard?
  /// The serial number of the first event that the call itself has set off.
  private var firstNewSerial: Int?
  private var endlessRepeat: Diagnosis?

  init(
    on agenda: Agenda, until endTime: Duration?, isDone: (() -> Bool)?, pauses: Bool,
    choices: Choices?, limits: @escaping () -> Limits
  ) {
    (self.agenda, self.endTime, self.isDone) = (agenda, endTime, isDone)
    (self.pauses, self.choices, self.limits) = (pauses, choices, limits)
    lastTick = endTime?.nanoseconds ?? EventQueue.never - 1
  }

  /// Whether it is a `run`. Time must not jump under an `advance` inside a `run`, so of the goals
  /// on one timeline the newest that is no `run` leads, or else the newest.
  package var isRun: Bool { isDone != nil }

  /// Whether an event may fire that is due in at most this many nanoseconds.
  package func hasEvent(within nanoseconds: Int64) -> Bool {
    guard let delay = agenda.delayOfNextEvent, delay <= nanoseconds else { return false }
    return agenda.elapsedNanoseconds + delay <= lastTick
  }

  /// Whether `nextStep` may be asked for such an event although the work is not idle.
  package func canFireEarly(within nanoseconds: Int64) -> Bool {
    !pauses && isDone?() != true && hasEvent(within: nanoseconds)
  }

  /// Takes one event at a time, because its action may cancel the next.
  package func nextStep(isReconciled: Bool) -> Step {
    if let isDone, isDone() { return .end(.reached) }
    if pauses, !hasPaused {
      hasPaused = true
      return .end(.paused)
    }
    // It is reported only now, when the repeat has scheduled its next event and can be listed.
    if let endlessRepeat { return .end(.failed(endlessRepeat)) }
    if firstNewSerial == nil { firstNewSerial = agenda.nextSerial }
    if !isReconciled, agenda.participants.needReconciling, agenda.delayOfNextEvent != 0 {
      return .reconcile
    }
    switch agenda.step(toward: lastTick, endTime, choices: choices) {
    case .nothingDue: return isDone == nil ? .end(.reached) : .noEvent
    case .discard(let event): return .discard(event)
    case .fire(let event):
      hasPaused = false
      if let firstNewSerial, event.serial >= firstNewSerial {
        endlessRepeat = repeatGuard().count(event, on: agenda)
      }
      return .fire(event)
    }
  }

  /// Whether a `run` that had no event has one now, or is done.
  var canProceed: Bool { agenda.delayOfNextEvent != nil || isDone?() == true }

  /// A clause that says why a `run` has no event.
  package var reasonForNoEvent: String {
    agenda.pendingCount == 0 ? "nothing is scheduled" : "nothing is ever due"
  }

  package func reconcile() { agenda.participants.reconcile() }

  private func repeatGuard() -> RepeatGuard {
    if let repeats { return repeats }
    let new = RepeatGuard(limits: limits(), hasEnd: endTime != nil)
    repeats = new
    return new
  }
}
