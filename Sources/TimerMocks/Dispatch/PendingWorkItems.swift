import Foundation
import UnderstudyCore

/// The work items that wait on one timeline. Nothing announces that one was cancelled.
///
/// `state` guards the items. `timeline` is set only once, and weak reads are atomic.
final class PendingWorkItems: TimelineParticipant, @unchecked Sendable {
  private struct State {
    var items: [Int: (isCancelled: @Sendable () -> Bool, event: ScheduledEvent)] = [:]
    var nextID = 0
  }

  private weak var timeline: Timeline?
  private let state = Locked(State())

  init(timeline: Timeline) {
    self.timeline = timeline
  }

  /// Cancels the event that `schedule` makes if `isCancelled` turns true before it calls `didFire`.
  func watch(
    _ isCancelled: @escaping @Sendable () -> Bool,
    schedule: (_ didFire: @escaping @Sendable () -> Void) -> ScheduledEvent
  ) {
    state.withLock { state in
      let id = state.nextID
      state.nextID += 1
      state.items[id] = (isCancelled, schedule { self.forget(id) })
    }
  }

  func reconcile() {
    let hasEnded = timeline?.hasEnded == true
    let cancelled = state.withLock { $0.items.filter { hasEnded || $0.value.isCancelled() } }
    for (id, entry) in cancelled {
      forget(id)
      entry.event.cancel()
    }
  }

  private func forget(_ id: Int) {
    // The item leaves the lock as the result, because releasing it may run a user's deinit.
    _ = state.withLock { $0.items.removeValue(forKey: id) }
  }
}
