import Foundation

extension JSON {
  /// The first place where `actual` departs from this value, as a clause, or `nil` if none does.
  ///
  /// Unless `exact`, objects at any depth may have more keys. Arrays match element by element.
  func difference(
    from actual: JSON, exact: Bool, at path: String = "$", isSecret: (JSON) -> Bool = { _ in false }
  ) -> String? {
    switch (self, actual) {
    case (.object(let expected), .object(let members)):
      for (key, value) in expected.sorted(by: { $0.key < $1.key }) {
        guard let member = members[key] else { return "\(path).\(key) is missing." }
        let found = value.difference(from: member, exact: exact, at: "\(path).\(key)") {
          Self.isSecret($0, under: key, among: members)
        }
        if let found { return found }
      }
      let extra = exact ? members.keys.filter { expected[$0] == nil }.min() : nil
      return extra.map { "\(path).\($0) is not expected." }
    case (.array(let expected), .array(let elements)):
      guard expected.count == elements.count else {
        return "\(path) has \(Wording.count(elements.count, "element")), not \(expected.count)."
      }
      for (index, (value, element)) in zip(expected, elements).enumerated() {
        if let found = value.difference(
          from: element, exact: exact, at: "\(path)[\(index)]", isSecret: isSecret)
        {
          return found
        }
      }
      return nil
    default:
      if self == actual { return nil }
      return isSecret(self) || isSecret(actual)
        ? "\(path) has another value." : "\(path) is \(actual.brief), not \(brief)."
    }
  }

  private static func isSecret(_ value: JSON, under key: String, among members: [String: JSON])
    -> Bool
  {
    guard let text = value.texts?.first else { return false }
    // A neighbour may name it, as in `{"name": "password", "value": …}`.
    let labels =
      key.lowercased().hasSuffix("value")
      ? members.filter { $0.key != key }.values.compactMap(\.string) : []
    return ([key] + labels).contains { text.hasSecret(named: $0) }
  }

  /// Containers are named and not shown, since they may hold credentials.
  var brief: String {
    switch self {
    case .array: "an array"
    case .object: "an object"
    case .string(let text): text.masked.quoted
    case .null: "null"
    case .bool(let value): "\(value)"
    case .number(let number): Int64(exactly: number).map(String.init) ?? "\(number)"
    case .longNumber(let number): "\(number)"
    }
  }
}

extension JSON {
  /// The text of a string or a number, or of each one inside.
  var texts: [String]? {
    switch self {
    case .string(let text): [text]
    case .number, .longNumber: [brief]
    case .array(let elements): elements.flatMap { $0.texts ?? [] }
    case .object(let members): members.sorted { $0.key < $1.key }.flatMap { $0.value.texts ?? [] }
    case .null, .bool: nil
    }
  }
}
