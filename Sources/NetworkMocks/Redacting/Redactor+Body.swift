import Foundation

extension Redactor {
  /// Redacts a JSON, XML, multipart or form body, and leaves every other byte as it was.
  ///
  /// The content decides, because a `Content-Type` is often missing or wrong.
  mutating func body(_ data: Data, contentType: String?) -> Data {
    let parts = MultipartPart.parse(data, contentType: contentType)
    guard parts.isEmpty else {
      var result = data
      for (part, range) in parts.reversed() {
        let content =
          rules.covers(part.name)
          ? Data(hide(String(decoding: part.data, as: UTF8.self)).utf8)
          : body(part.data, contentType: nil)
        result.replaceSubrange(range, with: content)
      }
      return result
    }
    let bytes = Array(data)[...]
    // Latin-1 text is not UTF-8 but may hold credentials. Binary formats have control characters.
    guard !bytes.contains(where: { $0 < 0x20 && !$0.isWhitespace }) else { return data }
    if bytes.first(where: { !$0.isWhitespace && $0 < 0x80 }) == UInt8(ascii: "<") {
      return Data(json(xml(bytes)))
    }
    let isForm =
      contentType?.lowercased().contains("urlencoded") == true && bytes.first != UInt8(ascii: "{")
      || !bytes.contains(UInt8(ascii: "\""))
    return Data(isForm ? form(bytes) : json(bytes))
  }

  /// Works on tokens and not on a tree, so it also covers JSON that is cut off, very deep, one
  /// value a line, or inside server-sent events. Strings stay strings and numbers stay numbers, so
  /// that the result still decodes.
  private mutating func json(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    var (rest, result) = (bytes, ArraySlice<UInt8>())
    var depth = 0
    // The depth of the key whose value is being hidden.
    var hiddenAt: Int?
    while let byte = rest.first {
      var token = rest.prefix(1)
      var replacement: String?
      if byte == UInt8(ascii: "\"") {
        token = Self.stringToken(startOf: rest)
        let content = token.dropFirst().dropLast()
        if rest[token.endIndex...].first(where: { !$0.isWhitespace }) == UInt8(ascii: ":") {
          if hiddenAt == nil, rules.covers(content.text) { hiddenAt = depth }
        } else if hiddenAt != nil {
          let value = (try? JSON(parsing: Data(token)))?.string ?? content.text
          replacement = "\"\(hide(value))\""
        } else if content.starts(with: "http".utf8), token.last == byte {
          replacement = "\"\(url(content.text))\""
        }
      } else if byte.isDigit, hiddenAt != nil {
        token = rest.prefix { $0.isDigit || "+-.eE".utf8.contains($0) }
        replacement = "0"
      } else if byte == UInt8(ascii: "{") || byte == UInt8(ascii: "[") {
        depth += 1
      } else if byte == UInt8(ascii: ",") || byte == UInt8(ascii: "}") || byte == UInt8(ascii: "]")
      {
        if hiddenAt == depth { hiddenAt = nil }
        if byte != UInt8(ascii: ",") { depth -= 1 }
      }
      result += replacement?.utf8Bytes ?? token
      rest = rest[token.endIndex...]
    }
    return result
  }

  /// A string with its quotes. One that is not closed ends with its line.
  private static func stringToken(startOf bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    var index = bytes.startIndex + 1
    while index < bytes.endIndex, bytes[index] != UInt8(ascii: "\""), !bytes[index].isLineBreak {
      index += bytes[index] == UInt8(ascii: "\\") ? 2 : 1
    }
    return bytes[..<min(index + 1, bytes.endIndex)]
  }

  /// Hides the text of elements such as `<password>`.
  private mutating func xml(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    let pieces = bytes.split(separator: UInt8(ascii: "<"), omittingEmptySubsequences: false).map {
      piece -> ArraySlice<UInt8> in
      guard case (let tag, let text?) = piece.cut(at: ">"), tag.first?.isLetter == true,
        tag.last != UInt8(ascii: "/"), !text.allSatisfy(\.isWhitespace),
        let name = tag.prefix(while: { !$0.isWhitespace }).split(separator: UInt8(ascii: ":")).last,
        rules.covers(name.text)
      else { return piece }
      return tag + (">" + hide(text.text)).utf8
    }
    return ArraySlice(pieces.joined(separator: [UInt8(ascii: "<")]))
  }
}
