/// The calls that are moving one timeline's time or holding it still, and which of them may go on.
///
/// An `advance` inside a `run` must not have time jump under it, so only one call fires events: the
/// newest that has an end of its own, or else the newest `run`. None does while time is held.
final class TimeMovers: Sendable {
  /// Whether a call may wait for idle now.
  enum Permission {
    /// Idleness counts only if the generation is still this one.
    case granted(generation: Int)
    /// Another call goes first, or something real holds time. The wait ends at the next change.
    case deferred(Wait<Void>, hold: String?)
  }

  private struct State {
    var calls: [(id: Int, isRun: Bool)] = []
    var holds: [(id: Int, reason: String)] = []
    var waiting: [Wait<Void>] = []
    /// Changes whenever work may have been set going that a finished wait for idle has not seen.
    var generation = 0
    var nesting = 0
    var hasGivenUp = false
  }

  private let state = Locked(State())
  private let timeouts: Timeouts

  init(timeouts: Timeouts) { self.timeouts = timeouts }

  var generation: Int { state.withLock { $0.generation } }
  var isHeld: Bool { state.withLock { !$0.holds.isEmpty } }

  /// Whether a call is under way that will wait for idle before its next event.
  var willEndStep: Bool { state.withLock { !$0.calls.isEmpty && $0.nesting == 0 } }

  /// Set when the work would not become idle, so that later calls do not report it again.
  var hasGivenUp: Bool {
    get { state.withLock { $0.hasGivenUp } }
    set { state.withLock { $0.hasGivenUp = newValue } }
  }

  func join(isRun: Bool) -> Int { enter { $0.calls.append(($0.generation, isRun)) } }
  func hold(for reason: String) -> Int { enter { $0.holds.append(($0.generation, reason)) } }

  /// Ends a call or a hold.
  func leave(_ id: Int) {
    state.withLock { state in
      state.calls.removeAll { $0.id == id }
      state.holds.removeAll { $0.id == id }
      state.generation += 1
    }
    announceChange()
    timeouts.noteAction(movers: -1)
  }

  /// Runs a call that does not wait for idle. It is told how many such calls it is inside, plus one.
  func nest<Result>(_ call: (_ depth: Int) -> Result) -> Result {
    timeouts.noteAction(movers: 1)
    let depth = state.withLock { state in
      state.nesting += 1
      return state.nesting
    }
    defer {
      state.withLock { $0.nesting -= 1 }
      timeouts.noteAction(movers: -1)
    }
    return call(depth)
  }

  func permission(for id: Int) -> Permission {
    state.withLock { state in
      let isFirst = (state.calls.last { !$0.isRun } ?? state.calls.last)?.id == id
      if isFirst, state.holds.isEmpty { return .granted(generation: state.generation) }
      let change = Wait<Void>()
      state.waiting.append(change)
      return .deferred(change, hold: state.holds.first?.reason)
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

  private func enter(_ add: (inout State) -> Void) -> Int {
    timeouts.noteAction(movers: 1)
    return state.withLock { state in
      state.generation += 1
      add(&state)
      return state.generation
    }
  }
}
