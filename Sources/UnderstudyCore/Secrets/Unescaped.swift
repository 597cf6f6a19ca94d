/// Text with one level of JSON's, a URL's and HTML's escapes undone, and where each byte came from.
struct Unescaped {
  private(set) var bytes: [UInt8] = []
  /// The offset in the original text of each byte, and then that of the end.
  private var origins: [Int] = []

  /// Nil if there is nothing to undo.
  init?(_ text: ArraySlice<UInt8>) {
    var index = text.startIndex
    while index < text.endIndex {
      let byte = text[index]
      let escape =
        byte == 0x5C || byte == 0x25 || byte == 0x26 ? Self.escape(in: text[index...]) : nil
      bytes.append(escape?.byte ?? byte)
      origins.append(index)
      index += escape?.length ?? 1
    }
    origins.append(index)
    if bytes.count == text.count { return nil }
  }

  func origin(of range: Range<Int>) -> Range<Int> {
    origins[range.lowerBound]..<origins[range.upperBound]
  }

  private static let named: [(spelling: String, byte: UInt8)] = [
    (#"\n"#, 10), (#"\r"#, 13), (#"\t"#, 9), (#"\""#, 0x22), (#"\\"#, 0x5C), (#"\/"#, 0x2F),
    ("&quot;", 0x22), ("&#34;", 0x22), ("&amp;", 0x26), ("&lt;", 0x3C), ("&gt;", 0x3E),
  ]

  private static func escape(in text: ArraySlice<UInt8>) -> (byte: UInt8, length: Int)? {
    for prefix in ["%", #"\u00"#] where text.starts(with: prefix.utf8) {
      let digits = text.dropFirst(prefix.utf8.count).prefix(2)
      guard digits.count == 2 else { return nil }
      return UInt8(String(decoding: digits, as: UTF8.self), radix: 16).map {
        ($0, prefix.utf8.count + 2)
      }
    }
    return named.first { text.starts(with: $0.spelling.utf8) }.map {
      ($0.byte, $0.spelling.utf8.count)
    }
  }
}
