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
      return Data(json(markup(bytes)))
    }
    let isForm =
      contentType?.lowercased().contains("urlencoded") == true && bytes.first != UInt8(ascii: "{")
      || !bytes.contains(UInt8(ascii: "\""))
    return Data(isForm ? form(bytes) : json(quotedValues(bytes, after: ":")))
  }

  /// Works on tokens and not on a tree, so it also covers JSON that is cut off, very deep, one
  /// value a line, or inside server-sent events. Strings stay strings and numbers stay numbers, so
  /// that the result still decodes.
  mutating func json(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    var (rest, result) = (bytes, ArraySlice<UInt8>())
    let hidesCode = rules.mayCover("code") && bytes.text.contains("\"grant_type\"")
    // The secret name that the next value is under, and those of the containers around it.
    var secretName: String?
    var open: [(isArray: Bool, secretName: String?)] = []
    while let byte = rest.first {
      var token = rest.prefix(1)
      var replacement: String?
      switch Unicode.Scalar(byte) {
      case "\"":
        token = Self.stringToken(startOf: rest)
        let content = token.dropFirst().dropLast()
        let isEscaped = content.contains(UInt8(ascii: "\\"))
        let text = (isEscaped ? (try? JSON(parsing: Data(token)))?.string : nil) ?? content.text
        if rest[token.endIndex...].first(where: { !$0.isWhitespace }) == UInt8(ascii: ":") {
          let isSecret =
            rules.covers(text) || hidesCode && text == "code"
            || open.last?.secretName != nil && text.equalsIgnoringCase("value")
          secretName = isSecret ? text : nil
        } else if secretName != nil {
          replacement = "\"\(hide(text))\""
        } else if token.last == byte, case let inner = embedded(text), inner != text {
          replacement = JSON.string(inner).description
        }
      case "0"..."9":
        token = rest.prefix(while: \.isPartOfNumber)
        if let secretName, !rules.isCount(secretName) { replacement = "0" }
      case "[": open.append((true, secretName))
      case "{":
        open.append((false, secretName))
        secretName = nil
      case ",": secretName = open.last?.isArray == true ? open.last?.secretName : nil
      case "}", "]":
        _ = open.popLast()
        secretName = nil
      default: break
      }
      result += replacement?.utf8Bytes ?? token
      rest = rest[token.endIndex...]
    }
    return result
  }

  /// A string with its quotes. One that is not closed ends with its line.
  static func stringToken(startOf bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    var index = bytes.startIndex + 1
    while index < bytes.endIndex, bytes[index] != bytes.first, !bytes[index].isLineBreak {
      index += bytes[index] == UInt8(ascii: "\\") ? 2 : 1
    }
    return bytes[..<min(index + 1, bytes.endIndex)]
  }
}

extension UInt8 {
  var isPartOfNumber: Bool { isDigit || "+-.eE".utf8.contains(self) }
}
