/// A name and a value: a header, a query item or a form field.
struct Field: Hashable, Sendable {
  var name: String
  var value: String

  /// Reads `a=1&b=2`, as queries and forms are written. `+` and `%20` both mean a space.
  static func list(urlEncoded bytes: ArraySlice<UInt8>) -> [Field] {
    bytes.split(separator: UInt8(ascii: "&")).compactMap(Field.init(urlEncoded:))
  }

  /// The pairs of a dictionary, sorted by name.
  static func list(_ dictionary: [String: String]) -> [Field] {
    dictionary.sorted { $0.key < $1.key }.map { Field(name: $0.key, value: $0.value) }
  }
}

extension Field {
  /// Reads one `name=value`. A lone `=`, which Charles writes for "no query", is `nil`.
  init?(urlEncoded bytes: ArraySlice<UInt8>) {
    let (name, value) = bytes.cut(at: "=")
    if name.isEmpty, value?.isEmpty != false { return nil }
    self.init(
      name: name.percentDecoded(plusIsSpace: true),
      value: value?.percentDecoded(plusIsSpace: true) ?? "")
  }
}
