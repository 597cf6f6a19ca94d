import Foundation

/// A name and a value: a header, a query item or a form field.
struct Field: Hashable, Sendable {
  var name: String
  var value: String

  /// Reads `a=1&b=2`, as queries and forms are written. `+` and `%20` both mean a space.
  static func list(urlEncoded text: String) -> [Field] {
    ByteString.with(text) { list(in: $0, from: 0, to: $0.count) }
  }

  /// A lone `=`, which Charles writes for "no query", is no field.
  static func list(in bytes: ByteString, from index: Int, to end: Int) -> [Field] {
    var (fields, start) = ([Field](), index)
    while start < end {
      let stop = bytes.index(of: "&", from: start, to: end)
      let equals = bytes.index(of: "=", from: start, to: stop)
      if equals > start || equals + 1 < stop {
        fields.append(
          Field(
            name: bytes.decoded(from: start, to: equals, plusIsSpace: true),
            value: equals < stop ? bytes.decoded(from: equals + 1, to: stop, plusIsSpace: true) : ""
          ))
      }
      start = stop + 1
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
  /// Reads one `name=value`.
  init?(urlEncoded item: String) {
    guard let field = Self.list(urlEncoded: item).first else { return nil }
    self = field
  }
}
