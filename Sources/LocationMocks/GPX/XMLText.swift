/// The text of a number or a time, in which a writer may have escaped characters, as in `&#43;`.
enum XMLText {
  static func parse(_ text: Bytes, with parser: (Bytes) -> Double?) -> Double? {
    parser(text.trimmed) ?? unescaped(text)?.withUnsafeBufferPointer { parser($0.trimmed) }
  }

  /// Says why `parse` returned nil.
  static func complaint(about text: Bytes, as name: StaticString, expecting: String) -> String {
    let subject = "The \(name) \(text.trimmed.excerpt.debugDescription)"
    return unescaped(text) == nil
      ? "\(subject) uses an entity, and entities are never expanded. Write the value itself."
      : "\(subject) is not \(expecting)."
  }

  /// Replaces references to ASCII characters. Returns nil if the text has any other reference.
  private static func unescaped(_ text: Bytes) -> [UInt8]? {
    let pieces = text.split(separator: UInt8(ascii: "&"), omittingEmptySubsequences: false)
    var result = Array(pieces[0])
    for piece in pieces.dropFirst() {
      guard piece.starts(with: "#".utf8), let end = piece.firstIndex(of: UInt8(ascii: ";")) else {
        return nil
      }
      let isHex = piece.starts(with: "#x".utf8)
      let digits = String(decoding: piece[..<end].dropFirst(isHex ? 2 : 1), as: UTF8.self)
      guard let byte = UInt8(digits, radix: isHex ? 16 : 10) else { return nil }
      result += [byte] + piece[(end + 1)...]
    }
    return result
  }
}
