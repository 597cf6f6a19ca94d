/// The one loop that fires events, for one call that moves time.
///
/// Each round waits until the work is idle, takes the next event and fires it. A call that does not
/// wait for tasks leaves out the first part. The loop never waits itself: it hands each wait to its
/// driver, who awaits it or blocks on it.
///
/// Sendable because that driver is its only user, or waits while the main thread is.
final class EventLoop: WaitingLoop, @unchecked Sendable {
  enum Ending {
    case finished
    /// The work is idle, and the caller has asked to look. Driving the loop again goes on.
    case paused
    case cancelled
    case failed(String)
  }

  enum Mode {
    /// Fires one event after the other, and waits for no work.
    case eventsOnly
    /// Waits for idle before each event, as the call with this ID among the timeline's movers.
    case steps(call: Int)
    /// The same until a closure has returned, waiting for new events when there are none.
    case run(call: Int, isBodyDone: () -> Bool)
  }

  private enum Awaited {
    case idle(generation: Int)
    case permission(hold: String?)
    case mainThread(label: String)
    case newEvent
  }

  private let timeline: Timeline
  private let agenda: Agenda
  private let runtime: any Runtime
  private let goal: Goal
  private var call: Int?
  private var isBodyDone: (() -> Bool)?
  private let pauses: Bool
  /// Made late, because the body of a `run` may begin by setting the limits.
  private lazy var repeats = RepeatGuard(limits: timeline.limits, hasEnd: goal.time != nil)
  /// Events from this one on were set off by the call.
  private var firstNewSerial: Int?
  private var endlessRepeat: RepeatGuard.Verdict?
  private var isIdle = false
  private var hasPausedInStep = false
  private var taken: Event?
  private var awaited = Awaited.newEvent
  private var ended: Ending?

  /// - Parameter pauses: Whether to pause before each event.
  init(_ timeline: Timeline, toward goal: Goal, mode: Mode, pauses: Bool = false) {
    self.pauses = pauses
    (self.timeline, agenda, runtime, self.goal) = (
      timeline, timeline.agenda, timeline.runtime, goal
    )
    switch mode {
    case .eventsOnly: break
    case .steps(let call): self.call = call
    case .run(let call, let isDone): (self.call, isBodyDone) = (call, isDone)
    }
  }

  /// How it ended. A driver that stops before that has been cancelled.
  var ending: Ending { ended ?? .cancelled }

  func proceed(after outcome: Wait<Void>.Outcome?) -> Wait<Void>? {
    if let outcome {
      resume(after: outcome)
    } else {
      ended = nil
      // A timer's fire date that was set from the real clock would age during the wait for idle.
      if call != nil { agenda.reconcileParticipants() }
    }
    defer { agenda.stopFiring() }
    while ended == nil {
      if let call, !isIdle || acceptRequests() { return ended == nil ? waitForIdle(call) : nil }
      if isBodyDone?() == true { return end(.finished) }
      if pauses, !hasPausedInStep {
        hasPausedInStep = true
        return end(.paused)
      }
      // Reported only now, when the repeat has scheduled its next event and can be listed.
      if let endlessRepeat { return fail(endlessRepeat) }
      guard let event = take() else {
        return isBodyDone == nil ? end(.finished) : waitForNewEvent()
      }
      guard !event.options.contains(.onMain) || MainThread.isCurrent else {
        (taken, awaited) = (event, .mainThread(label: event.label))
        return runtime.onMainThread { self.fireOnMainThread() }
      }
      fire(event)
    }
    return nil
  }

  // MARK: Firing

  /// Accepting requests sets off work, so the loop then waits for idle again.
  private func acceptRequests() -> Bool {
    guard runtime.acceptRequests() else { return false }
    if let verdict = repeats.countRound(at: agenda.elapsed) { fail(verdict) }
    return true
  }

  /// Takes one event at a time, because its action may cancel the next.
  private func take() -> Event? {
    if firstNewSerial == nil || call != nil { RealDelays.pointOut(to: timeline.reporter) }
    // What tasks had scheduled by the first idle moment counts as scheduled before the call.
    if firstNewSerial == nil { firstNewSerial = agenda.nextSerial }
    if let event = taken {
      taken = nil
      agenda.resumeFiring()
      return event
    }
    var isReconciled = false
    while true {
      runtime.endStep()
      switch agenda.step(toward: goal, isReconciled: isReconciled, choices: timeline.choices) {
      case .fire(let event): return event
      case .nothingDue: return nil
      case .reconcile:
        agenda.reconcileParticipants()
        isReconciled = true
      }
    }
  }

  private func fire(_ event: Event) {
    event.action?()
    // Only `run` counts, since it alone cannot go on for ever.
    if isBodyDone != nil { runtime.timeouts.noteStep() }
    hasPausedInStep = false
    isIdle = false
    if let choices = timeline.choices, !pauses, agenda.hasEventDueNow {
      isIdle = runtime.overlapsWork(ofEvent: event.label, choices: choices)
    }
    guard event.serial >= firstNewSerial ?? 0 else { return }
    endlessRepeat = repeats.count(event) {
      agenda.queue.lastDue(ofEventsBefore: event.serial - timeline.limits.events / 2)
    }
  }

  /// With no idle to wait for, one change of threads serves a whole run of such events.
  private func fireOnMainThread() {
    defer { agenda.stopFiring() }
    while let event = take() {
      guard event.options.contains(.onMain) else {
        taken = event
        return
      }
      fire(event)
      guard call == nil, !pauses, endlessRepeat == nil else { return }
    }
  }

  // MARK: Waiting

  private func waitForIdle(_ call: Int) -> Wait<Void> {
    isIdle = false
    switch timeline.movers.permission(for: call) {
    case .granted(let generation):
      awaited = .idle(generation: generation)
      return runtime.idle()
    case .deferred(let change, let hold):
      awaited = .permission(hold: hold)
      // A call that goes first has limits of its own.
      return hold == nil ? change : runtime.watch(change, for: .work())
    }
  }

  private func waitForNewEvent() -> Wait<Void> {
    (awaited, isIdle) = (.newEvent, false)
    let change = timeline.movers.nextChange()
    if !runtime.waitingArrivals.isEmpty || agenda.hasEventToCome || isBodyDone?() == true {
      change.answer(())
    }
    return runtime.watch(change, for: .body)
  }

  private func resume(after outcome: Wait<Void>.Outcome) {
    switch (outcome, awaited) {
    case (.cancelled, _): end(.cancelled)
    case (.answered, .idle(let generation)): isIdle = timeline.movers.generation == generation
    case (.answered, _): break
    case (.givenUp(let timeout), .mainThread(let label)):
      fail(
        (
          "\"\(label)\" must fire on the main thread, which stayed blocked for "
            + "\(timeout.limit.readable) of real time.",
          "Advance the timeline from the main thread, or do not block that thread."
        ))
    case (.givenUp(let timeout), .permission(let hold?)):
      giveUp(.realWork(hold), after: timeout.limit)
    case (.givenUp(let timeout), _):
      if case .busy(let reason) = timeout.cause { return giveUp(reason, after: timeout.limit) }
      guard case .newEvent = awaited else { return giveUp(.running, after: timeout.limit) }
      let facts = "nothing is \(timeline.pendingCount == 0 ? "scheduled" : "ever due")"
      fail(runtime.explainStuck(at: agenda.elapsed, facts: facts, after: timeout))
    }
  }

  // MARK: Ending

  private func giveUp(_ reason: BusyReason, after limit: Duration) {
    timeline.movers.hasGivenUp = true
    fail(
      (
        "The timeline cannot move on from \(agenda.elapsed.readable): after \(limit.readable) of "
          + "real time, \(reason.description).", reason.fix
      ))
  }

  @discardableResult
  private func fail(_ diagnosis: Diagnosis) -> Wait<Void>? {
    end(
      .failed(
        timeline.diagnosis(
          Wording.paragraphs(diagnosis.cause, runtime.blockedWork), fix: diagnosis.fix)))
  }

  @discardableResult
  private func end(_ ending: Ending) -> Wait<Void>? {
    ended = ending
    return nil
  }
}
