import Foundation

extension JSON {
  /// The first place where `actual` departs from this value, as a clause, or `nil` if none does.
  ///
  /// Unless `exact`, objects at any depth may have more keys. Arrays match element by element.
  func difference(
    from actual: JSON, exact: Bool, at path: String = "$", isSecret: () -> Bool = { false }
  ) -> String? {
    switch (self, actual) {
    case (.object(let expected), .object(let members)):
      for (key, value) in expected.sorted(by: { $0.key < $1.key }) {
        guard let member = members[key] else { return "\(path).\(key) is missing." }
        let found = value.difference(from: member, exact: exact, at: "\(path).\(key)") {
          isSecret() || Self.isSecret(key, among: members)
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
      return isSecret() ? "\(path) has another value." : "\(path) is \(actual.brief), not \(brief)."
    }
  }

  private static func isSecret(_ key: String, among members: [String: JSON]) -> Bool {
    let fields = members.map { Field(name: $0, value: $1.string ?? "") }
    return Redaction.masking.covers(key)
      || Redaction.masking.labelledNames(among: fields).contains(key)
  }

  /// Containers are named and not shown, since they may hold credentials.
  var brief: String {
    switch self {
    case .array: "an array"
    case .object: "an object"
    case .string(let text): Redaction.masking.text(text).quoted
    case .null: "null"
    case .bool(let value): "\(value)"
    case .number(let number): Int64(exactly: number).map(String.init) ?? "\(number)"
    case .longNumber(let number): "\(number)"
    }
  }
}
