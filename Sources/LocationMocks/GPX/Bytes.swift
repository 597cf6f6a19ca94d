/// A piece of the file. It is valid only while `GPXReader` runs.
typealias Bytes = UnsafeBufferPointer<UInt8>

extension UnsafeBufferPointer<UInt8> {
  func part(_ range: Range<Int>) -> Bytes { Bytes(rebasing: self[range]) }

  var trimmed: Bytes {
    var (start, end) = (0, count)
    while start < end, self[start].isSpace { start += 1 }
    while start < end, self[end - 1].isSpace { end -= 1 }
    return part(start..<end)
  }

  /// The text for a message, cut short if it is long.
  var excerpt: String {
    String(decoding: prefix(40), as: UTF8.self) + (count > 40 ? "…" : "")
  }

  /// Returns whether the bytes are the same but for the case of letters.
  func matches(_ other: Bytes) -> Bool {
    guard count == other.count else { return false }
    var index = 0
    while index < count, self[index].lowercased == other[index].lowercased { index += 1 }
    return index == count
  }

  func matches(_ word: StaticString) -> Bool {
    count == word.utf8CodeUnitCount && matches(Bytes(start: word.utf8Start, count: count))
  }

  func has(_ word: StaticString, at index: Int) -> Bool {
    let end = index + word.utf8CodeUnitCount
    return end <= count && part(index..<end).matches(word)
  }
}

extension UInt8 {
  static var questionMark: UInt8 { UInt8(ascii: "?") }

  /// Control characters count too: devices pad their files with zeros.
  var isSpace: Bool { self <= 32 }
  var isDigit: Bool { self &- 48 < 10 }
  var lowercased: UInt8 { self &- 65 < 26 ? self | 32 : self }

  func `is`(_ character: Unicode.Scalar) -> Bool { UInt32(self) == character.value }
}
