import Foundation

/// The thread on which the main actor runs.
package enum MainThread {
  /// On Linux the main queue may be served by any thread, so the queue is asked as well.
  package static var isCurrent: Bool {
    DispatchQueue.getSpecific(key: key.value) != nil || Thread.isMainThread
  }

  /// Runs `action` there, later. A task, unlike a block, takes the current test along.
  package static func enqueue(_ action: @escaping () -> Void) {
    // The caller hands the action over.
    let action = UncheckedSendable(action)
    Task { @MainActor in action.value() }
  }

  // The key is only compared by identity, and has no state to guard.
  private static let key: UncheckedSendable<DispatchSpecificKey<Bool>> = {
    let key = DispatchSpecificKey<Bool>()
    DispatchQueue.main.setSpecific(key: key, value: true)
    return UncheckedSendable(key)
  }()
}
