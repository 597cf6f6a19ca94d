import Foundation

/// The headers of a response: ordered, repeatable, and named in any letter case.
struct HeaderFields: Sendable, Equatable {
  private(set) var fields: [Field] = []

  init(_ fields: [Field] = []) {
    self.fields = fields
  }

  init(of response: HTTPURLResponse) {
    fields = Field.list(response.allHeaderFields as? [String: String] ?? [:])
      .flatMap(Self.separatingCookies)
  }

  /// Foundation joins `Set-Cookie` headers with commas, which also occur in their dates.
  private static func separatingCookies(_ field: Field) -> [Field] {
    guard field.name.equalsIgnoringCase("Set-Cookie") else { return [field] }
    var values: [String] = []
    for piece in field.value.components(separatedBy: ",") {
      let (name, value) = piece.utf8Bytes.drop(while: \.isWhitespace).cut(at: "=")
      if let last = values.last, value == nil || !name.text.isHTTPToken {
        values[values.count - 1] = last + "," + piece
      } else {
        values.append(piece.trimmingCharacters(in: .whitespaces))
      }
    }
    return values.map { Field(name: field.name, value: $0) }
  }

  /// The value that a client sees, with repeats joined by commas. Setting it replaces them all.
  subscript(name: String) -> String? {
    get {
      guard !fields.isEmpty else { return nil }
      let values = values(of: name)
      return values.isEmpty ? nil : values.joined(separator: ", ")
    }
    set {
      fields.removeAll { $0.name.equalsIgnoringCase(name) }
      if let newValue { append(name, newValue) }
    }
  }

  func values(of name: String) -> [String] {
    fields.isEmpty ? [] : fields.compactMap { $0.name.equalsIgnoringCase(name) ? $0.value : nil }
  }

  mutating func append(_ name: String, _ value: String) {
    fields.append(Field(name: name, value: value))
  }

  /// One value per name, under the name's first spelling.
  var dictionary: [String: String] {
    guard !fields.isEmpty else { return [:] }
    var spellings: [String: String] = [:]
    var result: [String: String] = [:]
    for field in fields {
      if let spelling = spellings[field.name.lowercased()] {
        result[spelling]?.append(", " + field.value)
      } else {
        spellings[field.name.lowercased()] = field.name
        result[field.name] = field.value
      }
    }
    return result
  }

  /// Refuses a header that no server could send. See RFC 9110, section 5.
  static func validate(_ name: String, _ value: String) throws {
    guard name.isHTTPToken else {
      throw Misuse(
        "\(name.quoted) is not a header name. Use letters, digits and hyphens, with no colon, "
          + "space or line break.")
    }
    guard strcspn(value, "\r\n") == value.utf8.count else {
      throw Misuse(
        "The value of the header \(name.quoted) has a line break or a null character, which HTTP "
          + "does not allow. Remove it.")
    }
  }
}

extension String {
  private static let tokenCharacters = lettersAndDigits + "!#$%&'*+-.^_`|~"

  var isHTTPToken: Bool { !isEmpty && strspn(self, Self.tokenCharacters) == utf8.count }

  func equalsIgnoringCase(_ other: String) -> Bool { strcasecmp(self, other) == 0 }

  /// The items of a header whose value is a list.
  var headerItems: [String] {
    split(separator: ",").map { $0.trimmingCharacters(in: .whitespaces) }
  }

  /// The value of a parameter in a header such as `form-data; name="photo"`.
  func headerParameter(_ name: String) -> String? {
    var rest = utf8Bytes
    let isSeparator = { (byte: UInt8) in ";, \t".utf8.contains(byte) }
    while case (let before, var after?) = rest.cut(at: "=") {
      var value: [UInt8] = []
      let isQuoted = after.first == UInt8(ascii: "\"")
      if isQuoted { after.removeFirst() }
      while let byte = after.popFirst(), isQuoted ? byte != UInt8(ascii: "\"") : !isSeparator(byte)
      {
        value.append(isQuoted && byte == UInt8(ascii: "\\") ? after.popFirst() ?? byte : byte)
      }
      if before.split(whereSeparator: isSeparator).last?.text.equalsIgnoringCase(name) == true {
        return value[...].text
      }
      rest = after
    }
    return nil
  }
}
