/// Keeps a stub's responses back until the test lets them go, to check loading states and races.
///
/// A request that is held can still be cancelled, and still times out.
public final class ResponseHold: Sendable {
  private struct State {
    var arrivals = 0
    var waiting: [Int: @Sendable () -> Void] = [:]
    var releasedEarly: Set<Int> = []
    var isOpen = false
  }

  private let state = Locked(State())

  init() {}

  /// Lets the waiting responses go in order, and holds no later ones.
  public func release() {
    let waiting = state.withLock { state in
      defer { (state.isOpen, state.waiting) = (true, [:]) }
      return state.waiting.sorted { $0.key < $1.key }
    }
    for (_, proceed) in waiting { proceed() }
  }

  /// Lets one response go, now or as soon as its request arrives.
  ///
  /// `index` tells which of the requests that reach this hold, counting from 0.
  public func release(
    at index: Int,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    guard index >= 0 else {
      return FailureReporter("ResponseHold", at: CallSite(fileID, filePath, line))
        .fail("The index is negative: \(index). Held requests count from 0.")
    }
    let proceed = state.withLock { state in
      state.releasedEarly.insert(index)
      return state.waiting.removeValue(forKey: index)
    }
    proceed?()
  }

  func enqueue(_ proceed: @escaping @Sendable () -> Void) {
    let isReleased = state.withLock { state in
      defer { state.arrivals += 1 }
      if state.isOpen || state.releasedEarly.contains(state.arrivals) { return true }
      state.waiting[state.arrivals] = proceed
      return false
    }
    if isReleased { proceed() }
  }
}
