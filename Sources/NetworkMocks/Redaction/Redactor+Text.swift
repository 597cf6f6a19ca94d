import Foundation

extension Redactor {
  /// Redacts text with no known structure, such as a log, a connection string or a settings file.
  mutating func prose(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    credentials(in: assignments(yaml(links(quotedValues(bytes, after: "=")))))
  }

  /// Hides what is a credential under any name: a JWT, and a long word after `Bearer`.
  mutating func credentials(in bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    let hidesJWT = rules.mayCover("jwt") && bytes.text.contains("eyJ")
    let hidesBearer = rules.mayCover("authorization") && bytes.text.contains("Bearer ")
    guard hidesJWT || hidesBearer else { return bytes }
    var (rest, result) = (bytes, ArraySlice<UInt8>())
    while !rest.isEmpty {
      let isAfterBearer = hidesBearer && result.suffix(7).elementsEqual("Bearer ".utf8)
      let signs = isAfterBearer ? ".~+/" : "."
      let word = rest.prefix { $0.isPartOfName || signs.utf8.contains($0) }
      if isAfterBearer, word.count >= 16, word.contains(where: \.isDigit) {
        result += hide(word.text).utf8
      } else if hidesJWT, let token = Self.jwt(in: word) {
        result += word[..<token.startIndex] + hide(token.text).utf8 + word[token.endIndex...]
      } else {
        result += word
      }
      result += rest[word.endIndex...].prefix(1)
      rest = rest[word.endIndex...].dropFirst()
    }
    return result
  }

  /// A JWT has three parts or more, and the first is the base64 of `{"`. See RFC 7519.
  private static func jwt(in word: ArraySlice<UInt8>) -> ArraySlice<UInt8>? {
    let dot = UInt8(ascii: ".")
    guard let start = word.indices.first(where: { word[$0...].starts(with: "eyJ".utf8) }),
      case let dots = word[start...].filter({ $0 == dot }).count, dots >= 2
    else { return nil }
    return word[start...].dropLast(dots > 2 && word.last == dot ? 1 : 0)
  }

  /// Hides the value of `password=a` anywhere, and of `password: a` at the start of a line.
  private mutating func assignments(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    func isBlank(_ byte: UInt8) -> Bool { byte.isWhitespace && !byte.isLineBreak }
    var (rest, result) = (bytes, ArraySlice<UInt8>())
    // The last byte before the name that is not blank.
    var lead = UInt8(ascii: "\n")
    while let byte = rest.first {
      let name = rest.prefix { $0.isPartOfName || $0 == UInt8(ascii: ".") }
      let sign = name.isEmpty ? [] : rest[name.endIndex...].drop(while: isBlank)
      var piece = name.isEmpty ? rest.prefix(1) : name
      if let ends = Self.valueEnds(after: sign.first, lead: lead),
        rules.covers(parameter: name.text, among: [])
      {
        let value = Self.value(at: sign.dropFirst().drop(while: isBlank), endedBy: ends)
        piece = rest[..<value.endIndex]
        result += rest[..<value.startIndex]
        result += isCredential(value, named: name.text) ? hide(value.text).utf8Bytes : value
      } else {
        result += piece
      }
      // A YAML list's dash leaves the name at the start of its line.
      if !isBlank(byte), !piece.elementsEqual("-".utf8) { lead = byte }
      rest = rest[piece.endIndex...]
    }
    return result
  }

  /// A "&" or ";" belongs to the value if more text follows that is not another `name=value`.
  private static func value(at bytes: ArraySlice<UInt8>, endedBy ends: String) -> ArraySlice<UInt8>
  {
    func piece(_ text: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
      text.prefix { !$0.isLineBreak && !ends.utf8.contains($0) }
    }
    var end = piece(bytes).endIndex
    while bytes[end...].first.map("&;".utf8.contains) == true,
      case let next = piece(bytes[(end + 1)...]), next.first?.isWhitespace == false,
      !next.contains(UInt8(ascii: "=")), !next.elementsEqual("amp".utf8)
    {
      end = next.endIndex
    }
    return bytes[..<end]
  }

  /// The characters that end a value, or nil if no value follows. One that has its line or its
  /// part of a connection string to itself may hold spaces.
  private static func valueEnds(after sign: UInt8?, lead: UInt8) -> String? {
    switch sign.map(Unicode.Scalar.init) {
    case ":": lead.isLineBreak ? "\"'" : nil
    case "=": lead.isLineBreak || lead == UInt8(ascii: ";") ? "\"'&;" : "\"'&;<>\\,) \t"
    default: nil
    }
  }

  /// GraphQL's variables, nested structures and comparisons are not values.
  private func isCredential(_ value: ArraySlice<UInt8>, named name: String) -> Bool {
    // Java prints a header's one value in brackets.
    let isBracketed = value.starts(with: "[".utf8) && value.dropFirst().first?.isPartOfName == true
    guard let first = value.first, isBracketed || !"{[=".utf8.contains(first) else { return false }
    let isVariable = first == UInt8(ascii: "$") && rules.covers(value.text)
    let isHidden = value.starts(with: rules.placeholder.utf8) && !value.text.contains(anyOf: "&;")
    return !isVariable && !isHidden
      && rules.covers(parameter: name, value: value.text, among: [])
  }
}
