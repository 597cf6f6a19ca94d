import Foundation

/// Something that notifications are posted to.
///
/// An app passes a `NotificationCenter`. A test passes a `MockNotificationCenter`.
public protocol NotificationPoster: Sendable {
  /// Calls the notification's observers on the calling thread, before returning.
  func post(name: Notification.Name, object: Any?, userInfo: [AnyHashable: Any]?)
}

extension NotificationCenter: NotificationPoster {}

extension NotificationPoster {
  /// Posts a notification that has no `userInfo`.
  public func post(name: Notification.Name, object: Any? = nil) {
    post(name: name, object: object, userInfo: nil)
  }

  /// Posts a notification that was made beforehand.
  public func post(_ notification: Notification) {
    post(name: notification.name, object: notification.object, userInfo: notification.userInfo)
  }

  /// Posts a typed notification.
  ///
  /// The payload travels in `userInfo`, so observers that know only the name can read it too.
  public func post<Payload>(
    _ key: NotificationKey<Payload>, _ payload: Payload, from sender: AnyObject? = nil
  ) {
    post(name: key.name, object: sender, userInfo: key.userInfo(for: payload))
  }

  /// Posts a typed notification that carries nothing.
  public func post(_ key: NotificationKey<Void>, from sender: AnyObject? = nil) {
    post(key, (), from: sender)
  }
}
