/// Keeps a mock's answers back until the test lets them go, to check loading states and races.
///
/// What waits for a held answer can still be cancelled.
public final class AnswerHold: Sendable {
  private struct State {
    var arrivals = 0
    var waiting: [Int: @Sendable () -> Void] = [:]
    var releasedEarly: Set<Int> = []
    var isOpen = false
  }

  private let state = Locked(State())

  package init() {}

  /// Lets the waiting answers go in order, and holds no later ones.
  public func release() {
    let waiting = state.withLock { state in
      defer { (state.isOpen, state.waiting) = (true, [:]) }
      return state.waiting.sorted { $0.key < $1.key }
    }
    for (_, proceed) in waiting { proceed() }
  }

  /// Lets one answer go, now or as soon as it is asked for.
  ///
  /// `index` counts the requests in the order in which they reach this hold, starting at 0.
  public func release(
    at index: Int,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    guard index >= 0 else {
      return FailureReporter("hold", at: CallSite(fileID, filePath, line))
        .fail("The index is negative: \(index). Held requests count from 0.")
    }
    let proceed = state.withLock { state in
      state.releasedEarly.insert(index)
      return state.waiting.removeValue(forKey: index)
    }
    proceed?()
  }

  /// Holds one answer back, and later calls `proceed` on the thread that releases it.
  ///
  /// If the answer is already released, this returns false and does not call `proceed`. So it is
  /// safe to call with a lock held.
  package func keeps(_ proceed: @escaping @Sendable () -> Void) -> Bool {
    state.withLock { state in
      defer { state.arrivals += 1 }
      if state.isOpen || state.releasedEarly.contains(state.arrivals) { return false }
      state.waiting[state.arrivals] = proceed
      return true
    }
  }
}
