import Foundation

extension Wording {
  /// A value as it would be written in code: the same on every run, short, and without credentials.
  package static func value(_ value: Any) -> String {
    let text = spell(value, depth: 0)
    return text.count > 200 ? text.prefix(200) + "…" : text
  }

  private static func spell(_ value: Any, named name: String? = nil, depth: Int) -> String {
    guard depth < 5 else { return "…" }
    if let text = value as? String {
      return String(
        reflecting: String(SecretScanner.masked(String(text.prefix(4096)), named: name).prefix(200))
      )
    }
    if let key = value as? AnyHashable, type(of: value) == AnyHashable.self {
      return spell(key.base, depth: depth)
    }
    if let url = value as? URL {
      return SecretScanner.masked(String(url.absoluteString.prefix(4096)))
    }
    let mirror = Mirror(reflecting: value)
    let children = mirror.children.lazy
    func field(_ name: String, _ value: Any) -> String {
      "\(name): \(named(name, value))"
    }
    func named(_ name: String, _ value: Any) -> String {
      let text = spell(value, named: name, depth: depth + 1)
      return text == #""***""# || SecretRules.standardMeaning(of: name) == .certain ? "***" : text
    }
    switch mirror.displayStyle {
    case .optional:
      return children.first.map { spell($0.value, named: name, depth: depth) } ?? "nil"
    case .collection:
      return bracketed(children.prefix(50).map { spell($0.value, named: name, depth: depth + 1) })
    case .set: return bracketed(children.map { spell($0.value, depth: depth + 1) }.sorted())
    case .dictionary:
      let pairs = children.map { Mirror(reflecting: $0.value).children.map(\.value) }
      let fields = pairs.filter { $0.count == 2 }.map {
        field(spell($0[0], depth: depth + 1), $0[1])
      }
      return bracketed(fields.sorted())
    case .class where !(value is NSNumber):
      // An object's description may hold its address.
      return "\(type(of: value))"
    case .struct where !(value is any CustomStringConvertible):
      let fields = children.map { field($0.label ?? "_", $0.value) }
      return "\(type(of: value))(\(fields.joined(separator: ", ")))"
    case .tuple:
      let fields = children.map { label, value in
        label.flatMap { $0.hasPrefix(".") ? nil : field($0, value) }
          ?? spell(value, depth: depth + 1)
      }
      return "(\(fields.joined(separator: ", ")))"
    case .enum where !(value is any CustomStringConvertible) && !mirror.children.isEmpty:
      return children.map { label, payload in
        let isTuple = Mirror(reflecting: payload).displayStyle == .tuple
        let text =
          isTuple ? spell(payload, depth: depth + 1) : named(label ?? "", payload)
        return (label ?? "") + (isTuple ? text : "(\(text))")
      }.joined()
    default:
      return SecretScanner.masked(String(String(describing: value).prefix(4096)), named: name)
        .replacingOccurrences(
          of: "0x[0-9a-f]{8,}", with: "…", options: .regularExpression)
    }
  }

  private static func bracketed(_ items: [String]) -> String {
    "[\(items.joined(separator: ", "))]"
  }

}
