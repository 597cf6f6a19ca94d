import Foundation

/// Text cut into JSON's tokens, which together are every byte of it.
///
/// Unlike a parser, this also takes JSON that is cut off, very deep, one value a line, or inside
/// server-sent events.
struct JSONTokens: Sequence, IteratorProtocol {
  enum Kind {
    case key(String)
    case string(String)
    case number
    case opening(isArray: Bool)
    case closing
    case comma
    case other
  }

  private var rest: ArraySlice<UInt8>

  init(_ bytes: ArraySlice<UInt8>) {
    rest = bytes
  }

  /// False for other text in braces, such as GraphQL or an old-style property list.
  var hasKey: Bool { contains { if case .key = $0.kind { true } else { false } } }

  mutating func next() -> (kind: Kind, bytes: ArraySlice<UInt8>)? {
    guard let byte = rest.first else { return nil }
    var token = rest.prefix(1)
    defer { rest = rest[token.endIndex...] }
    switch Unicode.Scalar(byte) {
    case "\"":
      token = rest.leadingString
      let content = token.dropFirst().dropLast()
      let isEscaped = content.contains(UInt8(ascii: "\\"))
      let text = (isEscaped ? (try? JSON(parsing: Data(token)))?.string : nil) ?? content.text
      let isKey = rest[token.endIndex...].first { !$0.isWhitespace } == UInt8(ascii: ":")
      return (isKey ? .key(text) : .string(text), token)
    case "0"..."9":
      token = rest.prefix(while: \.isPartOfNumber)
      return (.number, token)
    case "[", "{": return (.opening(isArray: byte == UInt8(ascii: "[")), token)
    case "]", "}": return (.closing, token)
    case ",": return (.comma, token)
    default: return (.other, token)
    }
  }
}

extension ArraySlice<UInt8> {
  /// The string that begins here, with its quotes. One that is not closed ends with its line.
  var leadingString: Self {
    var index = startIndex + 1
    while index < endIndex, self[index] != first, !self[index].isLineBreak {
      index += self[index] == UInt8(ascii: "\\") ? 2 : 1
    }
    return self[..<Swift.min(index + 1, endIndex)]
  }
}

extension UInt8 {
  var isPartOfNumber: Bool { isDigit || "+-.eE".utf8.contains(self) }
  var isPartOfName: Bool { isLetter || isDigit || "_-".utf8.contains(self) }
}
