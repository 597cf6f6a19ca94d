import Foundation

extension Redactor {
  private static let nestingLimit = 8

  /// Redacts a value whose own name is harmless, but which may hold JSON, XML, GraphQL or URLs.
  mutating func embedded(_ text: String) -> String {
    guard nesting < Self.nestingLimit, text.utf8.contains(where: "=\"<@".utf8.contains) else {
      return text
    }
    nesting += 1
    defer { nesting -= 1 }
    var bytes = quotedValues(text.utf8Bytes, after: ":")
    switch bytes.first(where: { !$0.isWhitespace }).map(Unicode.Scalar.init) {
    case "{", "[": return json(bytes).text
    case "<": bytes = markup(bytes)
    default: break
    }
    return links(bytes).text
  }

  /// Hides the strings of `password: "a"` in GraphQL, or `token="a"` in a tag.
  ///
  /// - Parameter more: Names to hide besides those of the rules.
  mutating func quotedValues(
    _ bytes: ArraySlice<UInt8>, after sign: Unicode.Scalar, more: Set<String> = []
  ) -> ArraySlice<UInt8> {
    func isInName(_ byte: UInt8) -> Bool {
      byte.isLetter || byte.isDigit || "_-".utf8.contains(byte)
    }
    var (rest, result) = (bytes, ArraySlice<UInt8>())
    while let byte = rest.first {
      var piece = byte == UInt8(ascii: "\"") ? Self.stringToken(startOf: rest) : rest.prefix(1)
      if isInName(byte) {
        piece = rest.prefix(while: isInName)
        let tail = rest[piece.endIndex...].drop(while: \.isWhitespace)
        let value = tail.dropFirst().drop(while: \.isWhitespace)
        if tail.first == UInt8(ascii: sign), let quote = value.first, "\"'".utf8.contains(quote),
          more.contains(piece.text.lowercased()) || rules.covers(piece.text)
        {
          let token = Self.stringToken(startOf: value)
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

  /// Hides the text of elements such as `<password>`, and attributes, in XML or HTML.
  mutating func markup(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    let (opening, closing) = ("<![CDATA[".utf8Bytes, "]]>".utf8Bytes)
    var (rest, result) = (bytes, ArraySlice<UInt8>())
    var isSecret = false
    while let byte = rest.first {
      var piece: ArraySlice<UInt8>
      if rest.starts(with: opening) {
        result += opening
        rest = rest.dropFirst(opening.count)
        piece = rest[..<(rest.indices.first { rest[$0...].starts(with: closing) } ?? rest.endIndex)]
        result += (isSecret ? hide(piece.text) : embedded(piece.text)).utf8
        let end = rest[piece.endIndex...].prefix(closing.count)
        result += end
        piece = rest[..<end.endIndex]
      } else if byte == UInt8(ascii: "<") {
        piece = rest[..<(rest.firstIndex(of: UInt8(ascii: ">")).map { $0 + 1 } ?? rest.endIndex)]
        let name = piece.dropFirst().prefix { !$0.isWhitespace }
        isSecret =
          name.first?.isLetter == true && !piece.text.hasSuffix("/>")
          && rules.covers(name.split(separator: UInt8(ascii: ":")).last?.text ?? "")
        result += tag(piece)
      } else {
        piece = rest.prefix { $0 != UInt8(ascii: "<") }
        result +=
          isSecret && !piece.allSatisfy(\.isWhitespace) ? hide(piece.text).utf8Bytes : links(piece)
      }
      rest = rest[piece.endIndex...]
    }
    return result
  }

  /// In `<input name="token" value="a">`, one attribute names what another holds.
  private mutating func tag(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    guard bytes.contains(UInt8(ascii: "=")) else { return bytes }
    let namesSecret = bytes.split(whereSeparator: \.isWhitespace).contains { attribute in
      guard case (let name, let value?) = attribute.cut(at: "=") else { return false }
      return ["name", "key"].contains(name.text.lowercased()) && rules.covers(value.text)
    }
    return links(quotedValues(bytes, after: "=", more: namesSecret ? ["value", "content"] : []))
  }

  /// Redacts the words that are URLs, absolute or relative, or forms.
  private mutating func links(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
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
