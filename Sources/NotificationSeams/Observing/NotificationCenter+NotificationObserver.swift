import Foundation

extension NotificationCenter: NotificationObserver {
  /// Adds a block observer, which the token removes.
  public func addObservation(
    of name: Notification.Name?, from sender: AnyObject?,
    fileID: StaticString, filePath: StaticString, line: UInt,
    handler: @escaping @Sendable (Notification) -> Void
  ) -> NotificationToken {
    #if canImport(Darwin)
      let (object, filter) = (sender, SenderFilter(nil))
    #else
      // Swift 6.0's center retains a sender that is no `NSObject`, and never matches it.
      let (object, filter) = (AnyObject?.none, SenderFilter(sender))
    #endif
    let registration = Registration()
    registration.set(
      addObserver(forName: name, object: object, queue: nil) { notification in
        // On Linux the center still calls an observer that was removed during this delivery.
        if !registration.isEnded, filter.matches(notification) { handler(notification) }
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
