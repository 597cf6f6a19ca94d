/// Tracks the calls that are advancing one timeline and the holds that keep its time still, and
/// decides which goal may take the next step.
final class ActiveGoals: Sendable {
  private struct State {
    var goals: [Goal] = []
    var holds: [(id: Int, reason: String)] = []
    var waiting: [Wait<Void>] = []
    /// Changes whenever new work may have started. A wait for idle that began before the change
    /// does not cover that work.
    var generation = 0
    var nesting = 0
  }

  private let state = Locked(State())
  private let timeouts: Timeouts

  init(timeouts: Timeouts) { self.timeouts = timeouts }

  var generation: Int { state.withLock { $0.generation } }

  /// Whether a call is under way that will wait for idle before its next event.
  var willEndStep: Bool { state.withLock { !$0.goals.isEmpty && $0.nesting == 0 } }

  var isHeld: Bool { state.withLock { !$0.holds.isEmpty } }

  func add(_ goal: Goal) { _ = enter { $0.goals.append(goal) } }
  func remove(_ goal: Goal) { leave { $0.goals.removeAll { $0 === goal } } }

  func hold(for reason: String) -> Int { enter { $0.holds.append(($0.generation, reason)) } }
  func release(hold id: Int) { leave { $0.holds.removeAll { $0.id == id } } }

  /// Runs a synchronous `advance`. `depth` is the number of such calls that are under way,
  /// including this one.
  func nest<Result>(_ call: (_ depth: Int) -> Result) -> Result {
    timeouts.noteAction(callsMovingTime: 1)
    let depth = state.withLock { state in
      state.nesting += 1
      return state.nesting
    }
    defer {
      state.withLock { $0.nesting -= 1 }
      timeouts.noteAction(callsMovingTime: -1)
    }
    return call(depth)
  }

  /// Says whether a goal may wait for idle now.
  ///
  /// If `wait` is nil it may, and the result of that wait is valid as long as the generation stays
  /// the same. Otherwise another goal is ahead, or `hold` keeps time still, and `wait` ends at the
  /// next change.
  func turn(of goal: Goal) -> (wait: Wait<Void>?, generation: Int, hold: String?) {
    state.withLock { state in
      let leader = state.goals.last { !$0.isRun } ?? state.goals.last
      if leader === goal, state.holds.isEmpty { return (nil, state.generation, nil) }
      let change = Wait<Void>()
      state.waiting.append(change)
      return (change, state.generation, state.holds.first?.reason)
    }
  }

  func noteWork() { state.withLock { $0.generation += 1 } }

  /// A wait for the next time that something is scheduled, or a call or a hold ends.
  func nextChange() -> Wait<Void> {
    let change = Wait<Void>()
    state.withLock { $0.waiting.append(change) }
    return change
  }

  func announceChange() {
    let waiting = state.withLock { state -> [Wait<Void>]? in
      guard !state.waiting.isEmpty else { return nil }
      defer { state.waiting = [] }
      return state.waiting
    }
    if let waiting { for wait in waiting { wait.answer(()) } }
  }

  private func leave(_ remove: (inout State) -> Void) {
    state.withLock { state in
      remove(&state)
      state.generation += 1
    }
    announceChange()
    timeouts.noteAction(callsMovingTime: -1)
  }

  private func enter(_ add: (inout State) -> Void) -> Int {
    timeouts.noteAction(callsMovingTime: 1)
    return state.withLock { state in
      state.generation += 1
      add(&state)
      return state.generation
    }
  }
}
