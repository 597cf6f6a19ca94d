import Foundation

/// Tells whether code is running where the main actor runs.
package enum MainThread {
  /// On Linux the main queue may be served by any thread, so the queue is asked as well.
  package static var isCurrent: Bool {
    DispatchQueue.getSpecific(key: key.value) != nil || Thread.isMainThread
  }

  // The key is only an identity; it has no state to guard.
  private static let key: UncheckedSendable<DispatchSpecificKey<Bool>> = {
    let key = DispatchSpecificKey<Bool>()
    DispatchQueue.main.setSpecific(key: key, value: true)
    return UncheckedSendable(key)
  }()

  /// Runs `action` on the main queue and waits for it. Returns false, without ever running it, if
  /// the queue stays blocked for `limit`.
  package static func run(within limit: Duration, _ action: @escaping () -> Void) -> Bool {
    let unclaimed = Locked<(() -> Void)?>(action)
    let finished = DispatchSemaphore(value: 0)
    DispatchQueue.main.async {
      unclaimed.replace(with: nil)?()
      finished.signal()
    }
    if finished.wait(timeout: .after(limit)) == .success { return true }
    if unclaimed.replace(with: nil) != nil { return false }
    finished.wait()
    return true
  }
}
