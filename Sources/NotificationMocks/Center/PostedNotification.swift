import Foundation

/// A notification in a mock center's record.
///
/// It does not keep its sender alive. Otherwise an object that had posted would never be released,
/// and would go on observing, which it does not do with a real center.
struct PostedNotification {
  private var stripped: Notification
  private weak var sender: AnyObject?

  init(_ notification: Notification) {
    stripped = notification
    // Strings, numbers and other values arrive as copyable objects on Apple's systems.
    guard let object = notification.object, type(of: object) is AnyClass, !(object is any NSCopying)
    else { return }
    sender = object as AnyObject
    stripped.object = nil
  }

  var notification: Notification {
    var notification = stripped
    if let sender { notification.object = sender }
    return notification
  }
}
