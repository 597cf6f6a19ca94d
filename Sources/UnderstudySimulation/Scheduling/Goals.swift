/// What a simulation's code is waiting for from its scheduler: goals, idleness and answers.
///
/// Only the thread that has the turn uses it.
final class Goals {
  typealias Step = (goal: Goal, step: Goal.Step)

  private final class Pursuit {
    let goal: Goal
    let resume: (Goal.Outcome) -> Void

    init(_ goal: Goal, resume: @escaping (Goal.Outcome) -> Void) {
      (self.goal, self.resume) = (goal, resume)
    }
  }

  /// How often a seed lets a timer beat the ready work, at each point where it could. It is low, so
  /// that the stalls of many seeds spread over a whole run.
  private static let chanceOfStall = 0.125

  /// Moves the simulation's own timeline when no call does.
  var background: Goal?
  /// Whether no job has run since the timeline's participants were reconciled.
  var isReconciled = false

  private let choices: Choices?
  /// In order of precedence: see `Goal.isRun`.
  private var pursuits: [Pursuit] = []
  private var idleCallbacks: [() -> Void]?
  /// How to give up each wait for an answer, by order of beginning.
  private var waits: [Int: (WaitTimeout) -> Void] = [:]
  private var waitCount = 0
  /// Set when the seed has the next event of this instant fire before the work that the last one woke.
  private var overlappedGoal: Goal?
  /// When the seed began to hold back the work that is ready now.
  private var stallStart: Int64?
  /// Set when a goal has just ended. Its caller must go on at that very time, so no seed stalls it.
  private var isCallerReturning = false

  init(choices: Choices?) { self.choices = choices }

  // MARK: Goals

  /// `resume` is called inside the loop, so it must not block or run the user's code.
  func pursue(_ goal: Goal, resume: @escaping (Goal.Outcome) -> Void) {
    let index = goal.isRun ? pursuits.firstIndex { $0.goal.isRun } ?? pursuits.count : 0
    pursuits.insert(Pursuit(goal, resume: resume), at: index)
  }

  /// Returns false if it is the background goal, which nobody waits for.
  @discardableResult
  func finish(_ goal: Goal, as outcome: Goal.Outcome) -> Bool {
    if overlappedGoal === goal { overlappedGoal = nil }
    guard goal !== background else {
      background = nil
      return false
    }
    isCallerReturning = true
    pursuits.firstIndex { $0.goal === goal }.map { pursuits.remove(at: $0) }?.resume(outcome)
    return true
  }

  var count: Int { pursuits.count }

  var hasEventDueNow: Bool { leader?.hasEvent(within: 0) == true && leader?.pauses == false }

  private var leader: Goal? { pursuits.isEmpty ? background : pursuits[0].goal }

  /// The step of the first goal that has one.
  ///
  /// - Parameter movesFreely: Whether time may move although no call asks for that.
  func nextStep(movesFreely: Bool) -> Step? {
    var index = 0
    while index < pursuits.count {
      if let step = nextStep(of: pursuits[index].goal) { return step }
      index += 1
    }
    guard movesFreely, let background else { return nil }
    return nextStep(of: background)
  }

  /// The same while the work is not idle, when no goal may end.
  func nextEventOfAnyGoal() -> Step? {
    guard let goal = leader, goal.canFireEarly(within: .max) else { return nil }
    return (goal, goal.nextStep(isReconciled: true))
  }

  private func nextStep(of goal: Goal) -> Step? {
    let step = goal.nextStep(isReconciled: isReconciled)
    if case .noEvent = step { return nil }
    if let choices, case .fire(let event) = step { noteOverlap(after: event, of: goal, choices) }
    return (goal, step)
  }

  // MARK: Events that race with the work

  /// The step that fires an event although jobs are ready, if the seed wants that.
  func stepBeforeReadyWork(_ order: JobOrder, _ external: ExternalWork) -> Step? {
    if let goal = overlappedGoal.take(), goal.canFireEarly(within: 0) {
      isReconciled = true
      return nextStep(of: goal)
    }
    defer { if order.hasReadyJob { isCallerReturning = false } }
    guard let choices, let longest = choices.longestStall, order.hasReadyJob, !isCallerReturning,
      idleCallbacks == nil, !external.isHoldingTime, let goal = leader
    else { return nil }
    let now = goal.agenda.elapsedNanoseconds
    guard goal.canFireEarly(within: longest.nanoseconds - (now - (stallStart ?? now))),
      let delay = goal.agenda.delayOfNextEvent
    else { return nil }
    let name =
      "ready work was held back for \(Duration(nanoseconds: delay).readable), and a timer beat it"
    guard choices.fault(among: [name], probability: Self.chanceOfStall, for: "stall") != nil else {
      return nil
    }
    stallStart = stallStart ?? now
    order.holdBackReadyJobs()
    return (goal, goal.nextStep(isReconciled: true))
  }

  /// This lets the tasks of events that are due together race with each other.
  private func noteOverlap(after event: Event, of goal: Goal, _ choices: Choices) {
    guard goal.canFireEarly(within: 0) else { return }
    let name = "the next event came before the work that it woke"
    if choices.fault(among: [name], probability: 0.5, for: event.label.text) != nil {
      overlappedGoal = goal
    }
  }

  // MARK: Idleness

  /// The callback is called inside the loop, before any goal takes its next step.
  func whenIdle(_ callback: @escaping () -> Void) {
    idleCallbacks = (idleCallbacks ?? []) + [callback]
  }

  /// Returns whether anything was waiting for that.
  func didBecomeIdle() -> Bool {
    stallStart = nil
    guard let callbacks = idleCallbacks else { return false }
    idleCallbacks = nil
    for callback in callbacks { callback() }
    return true
  }

  // MARK: Deadlocks

  /// Returns an ID for `removeWait`.
  func addWait(giveUp: @escaping (WaitTimeout) -> Void) -> Int {
    waitCount += 1
    waits[waitCount] = giveUp
    return waitCount
  }

  func removeWait(_ id: Int) { waits[id] = nil }

  /// Picks the wait that a deadlock ends: the oldest for an answer, whose failure says the most, or else
  /// the innermost `run`, or else the test itself.
  ///
  /// - Returns: A function that gives it up, and returns the failure if it was the test.
  func giveUpOldestWait(after timeout: WaitTimeout, includingTest: Bool) -> (() -> Goal.Outcome?)? {
    if let id = waits.keys.min(), let giveUp = waits.removeValue(forKey: id) {
      return {
        giveUp(timeout)
        return nil
      }
    }
    guard let goal = pursuits.first?.goal ?? (includingTest ? background : nil) else { return nil }
    let outcome = Goal.Outcome.failed(
      (
        "The simulation is deadlocked at \(Duration(nanoseconds: goal.agenda.elapsedNanoseconds).readable): "
          + "every task waits, and \(goal.reasonForNoEvent).",
        "Look for a continuation that is never resumed, a signal that never comes, or tasks that wait for each other."
          + (timeout.cause == .deadlock
            ? ""
            : "\nGave up after \(timeout.limit.readable) of real time (timeline.limits.stuck).")
      ))
    return { self.finish(goal, as: outcome) ? nil : outcome }
  }
}
