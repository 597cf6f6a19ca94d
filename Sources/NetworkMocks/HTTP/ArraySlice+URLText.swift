extension ArraySlice<UInt8> {
  var text: String { String(decoding: self, as: UTF8.self) }

  /// What comes before the first separator, and what comes after it if there is one.
  func cut(at separator: Unicode.Scalar) -> (before: Self, after: Self?) {
    guard let index = firstIndex(of: UInt8(ascii: separator)) else { return (self, nil) }
    return (self[..<index], self[(index + 1)...])
  }

  /// The bytes with each piece between two separators replaced.
  func mapPieces(between separator: Unicode.Scalar, _ transform: (Self) -> Self) -> Self {
    let separator = UInt8(ascii: separator)
    let pieces = split(separator: separator, omittingEmptySubsequences: false).map(transform)
    return Self(pieces.joined(separator: [separator]))
  }

  /// The text with its escapes resolved.
  ///
  /// A stray `%` stays as it is. So does text whose escapes are not UTF-8, which keeps `%FE` and
  /// `%FF` apart.
  func percentDecoded(plusIsSpace: Bool = false) -> String {
    let (percent, plus) = (UInt8(ascii: "%"), UInt8(ascii: "+"))
    guard contains(where: { $0 == percent || $0 == plus }) else { return text }
    var bytes: [UInt8] = []
    var rest = self
    while let byte = rest.popFirst() {
      if byte == percent, let high = rest.first?.hexValue,
        let low = rest.dropFirst().first?.hexValue
      {
        bytes.append(high << 4 | low)
        rest = rest.dropFirst(2)
      } else {
        bytes.append(byte == plus && plusIsSpace ? UInt8(ascii: " ") : byte)
      }
    }
    let decoded = bytes[...].text
    return decoded.utf8.elementsEqual(bytes) ? decoded : text
  }
}

extension UInt8 {
  var hexValue: UInt8? {
    switch self {
    case UInt8(ascii: "0")...UInt8(ascii: "9"): self - UInt8(ascii: "0")
    case UInt8(ascii: "a")...UInt8(ascii: "f"): self - UInt8(ascii: "a") + 10
    case UInt8(ascii: "A")...UInt8(ascii: "F"): self - UInt8(ascii: "A") + 10
    default: nil
    }
  }

  var isDigit: Bool { (UInt8(ascii: "0")...UInt8(ascii: "9")).contains(self) }
  var isLetter: Bool { (UInt8(ascii: "a")...UInt8(ascii: "z")).contains(self | 0x20) }
  var isLineBreak: Bool { self == UInt8(ascii: "\n") || self == UInt8(ascii: "\r") }
  var isWhitespace: Bool { self == UInt8(ascii: " ") || self == UInt8(ascii: "\t") || isLineBreak }
}

extension String {
  var utf8Bytes: ArraySlice<UInt8> { Array(utf8)[...] }

  /// The text with an escape for each byte that is neither unreserved in a URL nor in `kept`.
  func percentEncoded(keeping kept: String = "", uppercase: Bool = true) -> String {
    let plain = Array(("-._~" + kept).utf8)
    return utf8.reduce(into: "") { result, byte in
      if byte.isLetter || byte.isDigit || plain.contains(byte) {
        result.unicodeScalars.append(Unicode.Scalar(byte))
      } else {
        result += (byte < 16 ? "%0" : "%") + String(byte, radix: 16, uppercase: uppercase)
      }
    }
  }

  /// The text in quotes and on one line, cut short if it is long.
  var quoted: String {
    let shown = utf8.count > 100 && count > 100 ? prefix(100) + "…" : self
    return JSON.string(shown).description
  }
}
