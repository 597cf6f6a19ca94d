import Foundation

extension Redactor {
  private static let nestingLimit = 8

  /// Redacts a value whose own name is harmless, but which may hold JSON, XML, GraphQL or URLs.
  mutating func embedded(_ text: String) -> String {
    guard nesting < Self.nestingLimit, text.contains(anyOf: "=\"<@:. ") else {
      return text
    }
    nesting += 1
    defer { nesting -= 1 }
    let bytes = quotedValues(text.utf8Bytes, after: ":")
    switch bytes.first(where: { !$0.isWhitespace }).map(Unicode.Scalar.init) {
    case "{", "[": return (text.contains(anyOf: "\"") ? json(bytes) : prose(bytes)).text
    case "<": return markup(bytes).text
    default: return prose(text.contains("\":") ? json(bytes) : bytes).text
    }
  }

  /// Hides the strings of `password: "a"` in GraphQL, or `token="a"` in a tag.
  ///
  /// - Parameter more: Names to hide besides those of the rules.
  mutating func quotedValues(
    _ bytes: ArraySlice<UInt8>, after sign: Unicode.Scalar, more: Set<String> = []
  ) -> ArraySlice<UInt8> {
    var (rest, result) = (bytes, ArraySlice<UInt8>())
    while let byte = rest.first {
      var piece = byte == UInt8(ascii: "\"") ? rest.leadingString : rest.prefix(1)
      if byte.isPartOfName { piece = rest.prefix(while: \.isPartOfName) }
      // The name may be in quotes, as in `'token': 'a'` or `"token" = "a"`. JSON has its own pass.
      if byte.isPartOfName || byte == UInt8(ascii: "\"") && sign == "=" {
        let tail = rest[piece.endIndex...].drop { $0.isWhitespace || $0 == UInt8(ascii: "'") }
        let value = tail.dropFirst().drop(while: \.isWhitespace)
        if tail.first == UInt8(ascii: sign), let quote = value.first, "\"'".utf8.contains(quote),
          more.contains(piece.text.lowercased()) || rules.covers(piece.text)
        {
          let token = value.leadingString
          result +=
            rest[...token.startIndex] + hide(token.dropFirst().dropLast().text).utf8 + [quote]
          rest = rest[token.endIndex...]
          continue
        }
      }
      result += piece
      rest = rest[piece.endIndex...]
    }
    return result
  }

  /// Redacts the words that are URLs, absolute or relative, or forms.
  mutating func links(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    var (rest, result) = (bytes, ArraySlice<UInt8>())
    while !rest.isEmpty {
      let word = rest.prefix { !$0.isWhitespace && !"\"'<>\\".utf8.contains($0) }
      if !word.contains(where: "=@".utf8.contains) {
        result += word
      } else if word.contains(UInt8(ascii: "?")) || word.first == UInt8(ascii: "/")
        || word.cut(at: "=").before.text.contains("://")
      {
        result += url(word.text).utf8
      } else if word.contains(UInt8(ascii: "&")) {
        result += form(word)
      } else {
        result += word
      }
      result += rest[word.endIndex...].prefix(1)
      rest = rest[word.endIndex...].dropFirst()
    }
    return result
  }
}
