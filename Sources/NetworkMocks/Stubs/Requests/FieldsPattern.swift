/// The items that a query or a form must have, in any order.
struct FieldsPattern: Sendable {
  struct Item: Sendable {
    let name: String
    let value: Glob
  }

  /// Literal items come first, so that a wildcard never takes a field that one of them needs.
  let items: [Item]
  /// Whether other fields are refused.
  var isExact: Bool
  /// The names of fields that even an exact pattern allows.
  var ignored: Set<String> = []

  init(_ items: [Item], isExact: Bool = false) {
    self.items = items.filter { $0.value.literal != nil } + items.filter { $0.value.literal == nil }
    self.isExact = isExact
  }

  init(_ fields: [String: String], isExact: Bool) {
    self.init(
      Field.list(fields).map { Item(name: $0.name, value: Glob(pieces: [$0.value])) },
      isExact: isExact)
  }

  func matches(_ fields: [Field]) -> Bool {
    if items.isEmpty, !isExact { return true }
    let (missing, spare) = pair(with: fields)
    return missing == nil && (!isExact || spare.isEmpty)
  }

  /// - Parameter noun: What a field is called, such as "query item".
  func difference(from fields: [Field], noun: String) -> Difference? {
    let (missing, spare) = pair(with: fields)
    guard let missing else {
      guard isExact, let extra = spare.first else { return nil }
      return Difference("The \(noun) \(extra.name.quoted) is not expected.")
    }
    return .field(
      "\(noun) \(missing.name.quoted)", is: spare.first { $0.name == missing.name }?.value,
      expected: missing.value.text
    ) { $0.hasSecret(named: missing.name) }
  }

  /// Gives each item a field of its own, so that a repeated key must be repeated as often.
  private func pair(with fields: [Field]) -> (missing: Item?, spare: [Field]) {
    var spare = ignored.isEmpty ? fields : fields.filter { !ignored.contains($0.name) }
    var missing: Item?
    for item in items {
      if let index = spare.firstIndex(where: {
        $0.name == item.name && item.value.matches($0.value)
      }) {
        spare.remove(at: index)
      } else if missing == nil {
        missing = item
      }
    }
    return (missing, spare)
  }
}

extension Difference {
  /// A header, query item or form field that is missing or has another value.
  static func field(
    _ subject: String, is actual: String?, expected: String?,
    isSecret: (String) -> Bool = { _ in false }
  ) -> Self {
    let isSecret = [actual, expected].contains { $0.map(isSecret) == true }
    let shown = isSecret ? nil : expected?.quoted
    guard let actual else { return Difference("The \(subject) is missing.", expected: shown) }
    return Difference(
      isSecret ? "The \(subject) has another value." : "The \(subject) is \(actual.quoted).",
      expected: shown)
  }
}
