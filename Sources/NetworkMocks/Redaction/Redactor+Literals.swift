// Text that is written as code is: GraphQL, JavaScript, a tag's attributes, a strings file.
extension Redactor {
  /// Hides the strings of `password: "a"`, `tokens: ["a"]` and `{name: "password", value: "a"}`.
  ///
  /// - Parameter more: Whether to hide a name's value besides those of the rules, in quotes or not.
  mutating func quotedValues(
    _ bytes: ArraySlice<UInt8>, after sign: Unicode.Scalar,
    more: (_ name: String, _ value: ArraySlice<UInt8>) -> Bool = { _, _ in false }
  ) -> ArraySlice<UInt8> {
    var (rest, result) = (bytes, ArraySlice<UInt8>())
    var isAfterLabel = false
    while let byte = rest.first {
      var name = byte == UInt8(ascii: "\"") ? rest.leadingString : rest.prefix(1)
      if byte.isPartOfName { name = rest.prefix(while: \.isPartOfName) }
      if "{}".utf8.contains(byte) { isAfterLabel = false }
      // The name may be in quotes, as in `'token': 'a'` or `"token" = "a"`. JSON has its own pass.
      let isQuoted = byte == UInt8(ascii: "\"") && sign == "="
      if byte.isPartOfName || isQuoted, let value = rest[name.endIndex...].value(after: sign) {
        let isListed = more(name.text.lowercased(), value)
        if isListed || rules.covers(name.text)
          || isAfterLabel && Redaction.holdsLabelledValue(name.text),
          let (hidden, end) = literal(at: value, mayBeBare: isListed || isQuoted)
        {
          result += rest[..<value.startIndex] + hidden
          rest = rest[end...]
          continue
        }
        if value.first?.isQuote == true, Redaction.holdsLabel(name.text), sign == ":" {
          isAfterLabel = isAfterLabel || rules.covers(label: value.leadingString.unquoted)
        }
      }
      result += name
      rest = rest[name.endIndex...]
    }
    return result
  }

  /// The string, list or object that begins here, with its strings hidden, and where it ends.
  private mutating func literal(at bytes: ArraySlice<UInt8>, mayBeBare: Bool)
    -> (hidden: ArraySlice<UInt8>, end: Int)?
  {
    guard let first = bytes.first, first.isQuote || "{[".utf8.contains(first) else {
      let word = bytes.prefix { !$0.isWhitespace && !";,>}".utf8.contains($0) }
      return mayBeBare ? (hide(word.text).utf8Bytes, word.endIndex) : nil
    }
    var (rest, result, depth) = (bytes, ArraySlice<UInt8>(), 0)
    while let byte = rest.first, result.isEmpty || depth > 0 {
      let piece = byte.isQuote ? rest.leadingBlockString ?? rest.leadingString : rest.prefix(1)
      rest = rest[piece.endIndex...]
      // In a structure, keys stay. So do paths, whose copies in the recorded URLs must stay too.
      let isValue =
        byte.isQuote
        && (depth == 0 || rest.first != UInt8(ascii: ":") && !piece.unquoted.hasPrefix("/"))
      result += isValue ? [byte] + hide(piece.unquoted).utf8 + [byte] : piece
      depth += "{[".utf8.contains(byte) ? 1 : "}]".utf8.contains(byte) ? -1 : 0
    }
    return (result, rest.startIndex)
  }
}

extension ArraySlice<UInt8> {
  fileprivate var unquoted: String { dropFirst().dropLast().text }

  /// The string in three quotes that begins here, as GraphQL and TOML write one.
  fileprivate var leadingBlockString: Self? {
    let quotes = "\"\"\"".utf8
    guard starts(with: quotes) else { return nil }
    let end = indices.dropFirst(3).first { self[$0...].starts(with: quotes) }
    return self[..<(end.map { $0 + 3 } ?? endIndex)]
  }

  /// What follows the sign, or Ruby's `=>` before a string, if that comes next.
  fileprivate func value(after sign: Unicode.Scalar) -> Self? {
    let tail = drop { $0.isWhitespace || $0 == UInt8(ascii: "'") }
    guard tail.first == UInt8(ascii: sign), !tail.starts(with: "==".utf8) else { return nil }
    let isArrow = tail.starts(with: "=>".utf8)
    let value = tail.dropFirst(isArrow ? 2 : 1).drop(while: \.isWhitespace)
    if isArrow { return value.first?.isQuote == true ? value : nil }
    // In `$password: String = "a"` a type comes first.
    let afterType = value.drop { $0.isPartOfName || "[]! ".utf8.contains($0) }
    guard sign == ":", afterType.first == UInt8(ascii: "="),
      case let fallback = afterType.dropFirst().drop(while: \.isWhitespace),
      fallback.first.map("\"[".utf8.contains) == true
    else { return value }
    return fallback
  }
}

extension UInt8 {
  fileprivate var isQuote: Bool { self == UInt8(ascii: "\"") || self == UInt8(ascii: "'") }
}
