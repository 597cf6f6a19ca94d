import Foundation

extension NotificationCenter: NotificationObserver {
  /// Adds a block observer, which the token removes.
  public func addObservation(
    of name: Notification.Name?, from sender: AnyObject?,
    fileID: StaticString, filePath: StaticString, line: UInt,
    handler: @escaping @Sendable (Notification) -> Void
  ) -> NotificationToken {
    let registration = Registration()
    registration.set(
      addObserver(forName: name, object: sender, queue: nil) { notification in
        // On Linux the center still calls an observer that was removed during this delivery.
        if !registration.isEnded { handler(notification) }
      })
    return NotificationToken {
      if let observer = registration.end() { self.removeObserver(observer) }
    }
  }
}

/// The center's own handle on an observer. `lock` guards both properties.
private final class Registration: @unchecked Sendable {
  private let lock = NSLock()
  private var observer: (any NSObjectProtocol)?
  private var ended = false

  var isEnded: Bool { lock.withLock { ended } }

  func set(_ observer: any NSObjectProtocol) {
    lock.withLock { self.observer = observer }
  }

  func end() -> (any NSObjectProtocol)? {
    lock.withLock {
      defer { (observer, ended) = (nil, true) }
      return observer
    }
  }
}
