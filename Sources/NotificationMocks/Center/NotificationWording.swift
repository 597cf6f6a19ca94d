import Foundation
import UnderstudyCore

/// How notifications read in a failure: the same on every run, and without credentials.
enum NotificationWording {
  /// The name and `userInfo`. Call it on the posting thread, to which the values may be confined.
  static func describe(_ notification: Notification) -> String {
    guard let userInfo = notification.userInfo, !userInfo.isEmpty else {
      return notification.name.quoted
    }
    return "\(notification.name.quoted) \(Wording.value(userInfo))"
  }
}

extension Notification.Name {
  var quoted: String { String(reflecting: rawValue) }
}
