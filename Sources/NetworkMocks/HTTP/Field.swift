import Foundation

/// A name and a value: a header, a query item or a form field.
struct Field: Hashable, Sendable {
  var name: String
  var value: String

  /// Reads `a=1&b=2`, as queries and forms are written. `+` and `%20` both mean a space.
  static func list(urlEncoded text: String) -> [Field] {
    var fields: [Field] = []
    guard !text.isEmpty else { return fields }
    for item in text.components(separatedBy: "&") {
      if let field = Field(urlEncoded: item) { fields.append(field) }
    }
    return fields
  }

  static func list(urlEncoded bytes: ArraySlice<UInt8>) -> [Field] { list(urlEncoded: bytes.text) }

  /// The pairs of a dictionary, sorted by name.
  static func list(_ dictionary: [String: String]) -> [Field] {
    dictionary.sorted { $0.key < $1.key }.map { Field(name: $0.key, value: $0.value) }
  }
}

extension Field {
  /// Reads one `name=value`. A lone `=`, which Charles writes for "no query", is `nil`.
  init?(urlEncoded item: String) {
    guard item != "", item != "=" else { return nil }
    let parts = item.components(separatedBy: "=")
    let value = parts.count == 2 ? parts[1] : parts.dropFirst().joined(separator: "=")
    self.init(
      name: parts[0].percentDecoded(plusIsSpace: true),
      value: value.percentDecoded(plusIsSpace: true))
  }
}
