import Foundation

/// Keeps an observation alive until it is cancelled or released.
public final class NotificationToken: @unchecked Sendable {
  // `lock` guards `onCancel`, the only mutable state.
  private let lock = NSLock()
  private var onCancel: (@Sendable () -> Void)?

  /// Makes a token that calls `onCancel` once, when it is first cancelled or else when released.
  public init(onCancel: @escaping @Sendable () -> Void) {
    self.onCancel = onCancel
  }

  deinit {
    cancel()
  }

  /// Ends the observation, from any thread. Further calls do nothing.
  public func cancel() {
    let action = lock.withLock {
      defer { onCancel = nil }
      return onCancel
    }
    action?()
  }
}
