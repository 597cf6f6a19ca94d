import Foundation
import UnderstudyCore

/// How notifications read in a failure: the same on every run, and without credentials.
enum NotificationWording {
  private static let secretWords = ["password", "token", "secret", "authorization", "cookie"]

  /// The name and `userInfo`. Call it on the posting thread, to which the values may be confined.
  static func describe(_ notification: Notification) -> String {
    guard let userInfo = notification.userInfo, !userInfo.isEmpty else {
      return notification.name.quoted
    }
    return "\(notification.name.quoted) \(value(userInfo))"
  }

  static func value(_ value: Any) -> String {
    let text = spell(value, depth: 0)
    return text.count > 200 ? text.prefix(200) + "…" : text
  }

  private static func spell(_ value: Any, depth: Int) -> String {
    guard depth < 5 else { return "…" }
    if let text = value as? String { return String(reflecting: String(text.prefix(200))) }
    if let key = value as? AnyHashable, type(of: value) == AnyHashable.self {
      return spell(key.base, depth: depth)
    }
    let mirror = Mirror(reflecting: value)
    let children = mirror.children.lazy
    func field(_ name: String, _ value: Any) -> String {
      let isSecret = secretWords.contains(where: name.lowercased().contains)
      return "\(name): \(isSecret ? "***" : spell(value, depth: depth + 1))"
    }
    switch mirror.displayStyle {
    case .optional: return children.first.map { spell($0.value, depth: depth) } ?? "nil"
    case .collection:
      return list(children.prefix(50).map { spell($0.value, depth: depth + 1) })
    case .set: return list(children.map { spell($0.value, depth: depth + 1) }.sorted())
    case .dictionary:
      let pairs = children.map { Mirror(reflecting: $0.value).children.map(\.value) }
      let fields = pairs.filter { $0.count == 2 }.map {
        field(spell($0[0], depth: depth + 1), $0[1])
      }
      return list(fields.sorted())
    case .class where !(value is NSNumber):
      // An object's description may hold its address.
      return "\(type(of: value))"
    case .struct where !(value is any CustomStringConvertible):
      let fields = children.map { field($0.label ?? "_", $0.value) }
      return "\(type(of: value))(\(fields.joined(separator: ", ")))"
    default:
      return String(describing: value).replacingOccurrences(
        of: "0x[0-9a-f]{8,}", with: "…", options: .regularExpression)
    }
  }

  private static func list(_ items: [String]) -> String { "[\(items.joined(separator: ", "))]" }
}

extension Notification.Name {
  var quoted: String { String(reflecting: rawValue) }
}
