import Foundation

/// The calls that are moving one timeline's time, and whose turn it is.
///
/// An `advance` inside a `run` must not have time jump under it, so only one call fires events: the
/// newest that has an end of its own, or else the newest `run`.
struct Drivers {
  private var active: [(id: Int, isRun: Bool)] = []
  private var nextID = 0
  private var waiting: [OneShot<Void>] = []
  private(set) var holds: [(id: Int, reason: String)] = []

  /// Changes whenever a call may have set work going that a finished wait for rest has not seen.
  private(set) var generation = 0
  var synchronousDepth = 0
  /// Set when the process would not come to rest, so that later calls do not report it again.
  var hasGivenUp = false

  var isMovingTime: Bool { !active.isEmpty || !holds.isEmpty || synchronousDepth > 0 }

  func hasTurn(_ id: Int) -> Bool { (active.last { !$0.isRun } ?? active.last)?.id == id }

  mutating func join(isRun: Bool) -> Int {
    let id = makeID()
    active.append((id, isRun))
    return id
  }

  mutating func hold(for reason: String) -> Int {
    let id = makeID()
    holds.append((id, reason))
    return id
  }

  /// Ends a call or a hold.
  mutating func leave(_ id: Int) {
    active.removeAll { $0.id == id }
    holds.removeAll { $0.id == id }
    generation += 1
  }

  /// A signal for the next time that something is scheduled, or a call or a hold ends.
  mutating func nextChange() -> OneShot<Void> {
    let signal = OneShot<Void>()
    waiting.append(signal)
    return signal
  }

  mutating func takeWaiting() -> [OneShot<Void>] {
    defer { if !waiting.isEmpty { waiting = [] } }
    return waiting
  }

  private mutating func makeID() -> Int {
    generation += 1
    nextID += 1
    return nextID
  }
}

extension Timeline {
  func holdTime(for reason: String) -> @Sendable () -> Void {
    let id = state.withLock { $0.drivers.hold(for: reason) }
    return { self.leave(id) }
  }

  func leave(_ id: Int) { announce { $0.leave(id) } }

  /// Makes a change and wakes the calls that wait for one.
  func announce(_ change: (inout Drivers) -> Void = { _ in }) {
    let waiting = state.withLock { state in
      change(&state.drivers)
      state.watch.lastTouch = .now()
      return state.drivers.takeWaiting()
    }
    for signal in waiting { signal.resolve(()) }
  }
}
