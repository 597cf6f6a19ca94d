/// The calls that are moving one timeline's time, and whose turn it is.
///
/// An `advance` inside a `run` must not have time jump under it, so only one call fires events: the
/// newest that has an end of its own, or else the newest `run`.
struct Turns {
  private var calls: [(id: Int, isRun: Bool)] = []
  private(set) var holds: [(id: Int, reason: String)] = []
  private var waiting: [Wait<Void>] = []

  /// Changes whenever a call may have set work going that a finished wait for rest has not seen.
  private(set) var generation = 0
  /// How many synchronous calls are inside each other.
  var nesting = 0
  /// Set when the work would not come to rest, so that later calls do not report it again.
  var hasGivenUp = false

  var isAwaited: Bool { !calls.isEmpty }

  func hasTurn(_ id: Int) -> Bool { (calls.last { !$0.isRun } ?? calls.last)?.id == id }

  mutating func join(isRun: Bool) -> Int {
    generation += 1
    calls.append((generation, isRun))
    return generation
  }

  mutating func hold(for reason: String) -> Int {
    generation += 1
    holds.append((generation, reason))
    return generation
  }

  mutating func noteWork() { generation += 1 }

  /// Ends a call or a hold.
  mutating func leave(_ id: Int) {
    calls.removeAll { $0.id == id }
    holds.removeAll { $0.id == id }
    generation += 1
  }

  /// A wait for the next time that something is scheduled, or a call or a hold ends.
  mutating func nextChange() -> Wait<Void> {
    let wait = Wait<Void>()
    waiting.append(wait)
    return wait
  }

  mutating func takeWaiting() -> [Wait<Void>] {
    defer { if !waiting.isEmpty { waiting = [] } }
    return waiting
  }
}

extension Timeline {
  /// Keeps virtual time from moving while something real is awaited. Call the result when done.
  package func holdTime(for reason: String) -> @Sendable () -> Void {
    let id = join { $0.hold(for: reason) }
    return { self.leave(id) }
  }

  /// Whether something real is being awaited.
  package var isHeld: Bool { state.withLock { !$0.turns.holds.isEmpty } }

  func join(_ enter: (inout Turns) -> Int) -> Int {
    waits.noteProgress(movers: 1)
    return state.withLock { enter(&$0.turns) }
  }

  func leave(_ id: Int) {
    let isAwaited = announce { state in
      state.turns.leave(id)
      return state.turns.isAwaited
    }
    if !isAwaited { runAllRacingWork() }
    waits.noteProgress(movers: -1)
  }

  /// Makes a change and wakes the calls that wait for one.
  @discardableResult
  func announce<Result>(_ change: (inout TimelineState) -> Result) -> Result {
    let (result, waiting) = state.withLock { (change(&$0), $0.turns.takeWaiting()) }
    for wait in waiting { wait.answer(()) }
    return result
  }
}
