/// Counts pieces of work that are under way, so that a caller can wait until none is.
package final class WorkCount: Sendable {
  private let state = Locked((count: 0, waits: [Wait<Void>]()))

  package init() {}

  package func begin() { state.withLock { $0.count += 1 } }

  package func end() {
    let waits = state.withLock { state -> [Wait<Void>] in
      state.count -= 1
      guard state.count == 0 else { return [] }
      defer { state.waits = [] }
      return state.waits
    }
    for wait in waits { wait.answer(()) }
  }

  /// A wait for all the work to end, or nil if there is none.
  package func finished() -> Wait<Void>? {
    state.withLock { state in
      guard state.count > 0 else { return nil }
      state.waits.append(Wait())
      return state.waits.last
    }
  }
}
