/// The one loop that fires events, for one call that moves time.
///
/// It does not wait itself. It hands each wait to its caller, who awaits it or blocks on it.
/// Sendable because that caller is its only user, or waits while the main thread is.
final class EventLoop: @unchecked Sendable {
  enum Ending {
    case finished
    case cancelled
    case failed(String)
  }

  private enum Awaited {
    case rest(generation: Int)
    case turn(hold: String?)
    case mainThread(label: String)
    case newEvent
  }

  private let timeline: Timeline
  private let goal: Goal
  /// The call's place among the turns, if it lets work come to rest before each event.
  private let turn: Int?
  /// For `run`: whether its body has returned.
  private let isBodyDone: (() -> Bool)?

  /// Made late, because the body of a `run` may begin by setting the limits.
  private lazy var repeats = RepeatGuard(limits: timeline.limits, hasEnd: goal.time != nil)
  /// Events from this one on were set off by the call.
  private var firstNewSerial: Int?
  private var endlessRepeat: RepeatGuard.Verdict?
  private var isAtRest = false
  private var taken: Event?
  private var awaited = Awaited.newEvent
  private var ending: Ending?

  init(_ timeline: Timeline, toward goal: Goal, turn: Int?, isBodyDone: (() -> Bool)? = nil) {
    self.timeline = timeline
    self.goal = goal
    self.turn = turn
    self.isBodyDone = isBodyDone
  }

  func runBlocking() -> Ending {
    while let wait = fireUntilWait() { resume(after: wait.block()) }
    return ending ?? .finished
  }

  func run(isolation: isolated (any Actor)? = #isolation) async -> Ending {
    // A timer's fire date that was set from the real clock would age during the wait for rest.
    timeline.reconcileParticipants()
    while !Task.isCancelled, let wait = fireUntilWait() {
      // An event that has been taken must fire.
      if case .mainThread = awaited {
        resume(after: await wait.outcomeEvenIfCancelled())
      } else {
        resume(after: await wait.outcome())
      }
    }
    return ending ?? .cancelled
  }

  /// Returns what the loop must wait for, or nil once it has ended.
  private func fireUntilWait() -> Wait<Void>? {
    while ending == nil {
      if let turn, !isAtRest || runRacingWork() { return waitForRest(turn) }
      if isBodyDone?() == true { return end(.finished) }
      // Reported only now, when the repeat has scheduled its next event and can be listed.
      if let (cause, fix) = endlessRepeat { return fail(cause, fix: fix) }
      guard let event = take() else {
        return isBodyDone == nil ? end(.finished) : waitForNewEvent()
      }
      guard !event.options.contains(.onMain) || MainThread.isCurrent else {
        (taken, awaited) = (event, .mainThread(label: event.label))
        return timeline.waits.onMainThread { self.fireOnMainThread() }
      }
      fire(event)
    }
    return nil
  }

  @discardableResult
  private func runRacingWork() -> Bool {
    guard timeline.runRacingWork() else { return false }
    if let (cause, fix) = repeats.countRound(at: timeline.elapsed) { fail(cause, fix: fix) }
    return true
  }

  /// Takes one event at a time, because its action may cancel the next.
  private func take() -> Event? {
    defer { taken = nil }
    if firstNewSerial == nil || turn != nil { RealDelays.pointOut(to: timeline.reporter) }
    // What tasks had scheduled by the first rest counts as scheduled before the call.
    if firstNewSerial == nil { firstNewSerial = timeline.state.withLock { $0.queue.nextSerial } }
    return taken ?? timeline.takeEvent(toward: goal)
  }

  private func fire(_ event: Event) {
    event.action?()
    // Only `run` counts, since it alone cannot go on for ever.
    if isBodyDone != nil { timeline.waits.noteStep() }
    isAtRest = timeline.letsWorkOverlap(after: event)
    if event.serial >= firstNewSerial ?? 0 { endlessRepeat = repeats.count(event) }
  }

  /// With no rest to wait for, one change of threads serves a whole run of such events.
  private func fireOnMainThread() {
    while let event = take() {
      guard event.options.contains(.onMain) else {
        taken = event
        return
      }
      fire(event)
      guard turn == nil, endlessRepeat == nil else { return }
    }
  }

  private func waitForRest(_ turn: Int) -> Wait<Void> {
    isAtRest = false
    let change = timeline.state.withLock { state -> Wait<Void>? in
      let hold = state.turns.holds.first?.reason
      guard hold != nil || !state.turns.hasTurn(turn) else {
        awaited = .rest(generation: state.turns.generation)
        return nil
      }
      awaited = .turn(hold: hold)
      return state.turns.nextChange()
    }
    guard let change else { return timeline.waits.rest() }
    // The call that has the turn has limits of its own.
    if case .turn(hold: .some) = awaited { timeline.waits.limitBusy(change) }
    return change
  }

  private func waitForNewEvent() -> Wait<Void> {
    (awaited, isAtRest) = (.newEvent, false)
    let (change, isIdle) = timeline.state.withLock { ($0.turns.nextChange(), $0.isIdle) }
    if !isIdle || isBodyDone?() == true { change.answer(()) }
    return timeline.waits.limitIdleRun(change)
  }

  private func resume(after outcome: Wait<Void>.Outcome) {
    switch (outcome, awaited) {
    case (.cancelled, _): end(.cancelled)
    case (.answered, .rest(let generation)):
      var isUndisturbed: Bool { timeline.state.withLock { $0.turns.generation == generation } }
      // This disturbs the rest, whichever thread gets to the work first.
      if isUndisturbed { runRacingWork() }
      isAtRest = isUndisturbed
    case (.answered, _): break
    case (.givenUp(let timeout), .mainThread(let label)):
      fail(
        "\"\(label)\" must fire on the main thread, which stayed blocked for "
          + "\(timeout.limit.readable) of real time.",
        fix: "Advance the timeline from the main thread, or do not block that thread.")
    case (.givenUp(let timeout), .turn(let hold?)): giveUp(.realWork(hold), after: timeout.limit)
    case (.givenUp(let timeout), _):
      if case .busy(let reason) = timeout.cause { return giveUp(reason, after: timeout.limit) }
      guard case .newEvent = awaited else { return giveUp(.running, after: timeout.limit) }
      end(.failed(timeline.stuckMessage(after: timeout)))
    }
  }

  private func giveUp(_ reason: BusyReason, after limit: Duration) {
    timeline.state.withLock { $0.turns.hasGivenUp = true }
    fail(
      "The timeline cannot move on from \(timeline.elapsed.readable): after \(limit.readable) of "
        + "real time, \(reason.description).", fix: reason.fix)
  }

  @discardableResult
  private func fail(_ cause: String, fix: String) -> Wait<Void>? {
    end(.failed(timeline.diagnosis(cause, fix: fix)))
  }

  @discardableResult
  private func end(_ ending: Ending) -> Wait<Void>? {
    self.ending = ending
    return nil
  }
}
