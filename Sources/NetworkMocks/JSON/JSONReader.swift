import Foundation

/// Reads JSON piece by piece, so that a large file never becomes a tree in memory.
struct JSONReader {
  /// Text that is not JSON, or a value of another type than the caller asked for.
  struct Failure: Error {
    var problem: String
    var isCutOff = false
  }

  /// How deep a value that is only skipped may nest. Browsers write long chains of call stacks.
  static let skippedDepthLimit = 10_000

  private let bytes: UnsafeRawBufferPointer
  private var position: Int

  /// Lends `body` a reader, and checks that nothing follows the value that it read.
  static func read<Value>(_ data: Data, _ body: (inout JSONReader) throws -> Value) throws -> Value
  {
    try data.withUnsafeBytes { bytes in
      let hasByteOrderMark = bytes.starts(with: [0xEF, 0xBB, 0xBF])
      var reader = JSONReader(bytes: bytes, position: hasByteOrderMark ? 3 : 0)
      let value = try body(&reader)
      guard reader.peek() == nil else { throw reader.unexpected("the end of the text") }
      return value
    }
  }

  /// The first byte of the next token.
  mutating func peek() -> UInt8? {
    while position < bytes.count, bytes[position].isWhitespace { position += 1 }
    return position < bytes.count ? bytes[position] : nil
  }

  mutating func isAt(_ character: Unicode.Scalar) -> Bool {
    peek() == UInt8(ascii: character)
  }

  /// Calls `member` with each key of an object. It must read or skip the key's value.
  mutating func object(_ member: (inout JSONReader, String) throws -> Void) throws {
    try expect("{", "an object")
    if take("}") { return }
    repeat {
      let key = try string()
      try expect(":", "a colon")
      try member(&self, key)
    } while take(",")
    try expect("}", "a comma or a closing brace")
  }

  /// Calls `element` with each index of an array. It must read or skip the element.
  mutating func array(_ element: (inout JSONReader, Int) throws -> Void) throws {
    try expect("[", "an array")
    if take("]") { return }
    var index = 0
    repeat {
      try element(&self, index)
      index += 1
    } while take(",")
    try expect("]", "a comma or a closing bracket")
  }

  mutating func value(depth: Int = 0) throws -> JSON {
    guard depth <= JSON.depthLimit else { throw tooDeep(JSON.depthLimit) }
    if isAt("{") {
      var members: [String: JSON] = [:]
      try object { members[$1] = try $0.value(depth: depth + 1) }
      return .object(members)
    }
    if isAt("[") {
      var elements: [JSON] = []
      try array { reader, _ in elements.append(try reader.value(depth: depth + 1)) }
      return .array(elements)
    }
    if isAt("\"") { return .string(try string()) }
    if takeNull() { return .null }
    if take(word: "true") { return .bool(true) }
    if take(word: "false") { return .bool(false) }
    return .number(try number(expecting: "a value"))
  }

  /// Passes over a value without recursion.
  mutating func skip() throws {
    var closers: [Unicode.Scalar] = []
    while true {
      if closers.last == "}" {
        _ = try stringRange()
        try expect(":", "a colon")
      }
      if let closer: Unicode.Scalar = take("{") ? "}" : take("[") ? "]" : nil {
        guard closers.count < Self.skippedDepthLimit else { throw tooDeep(Self.skippedDepthLimit) }
        if !take(closer) {
          closers.append(closer)
          continue
        }
      } else if isAt("\"") {
        _ = try stringRange()
      } else {
        _ = try value()
      }
      while let closer = closers.last, !take(",") {
        try expect(closer, "a comma or a closing \(closer == "}" ? "brace" : "bracket")")
        closers.removeLast()
      }
      if closers.isEmpty { return }
    }
  }

  mutating func takeNull() -> Bool {
    isAt("n") && take(word: "null")
  }

  mutating func number(expecting expected: String = "a number") throws -> String {
    guard let first = peek(), first.isDigit || first == UInt8(ascii: "-") else {
      throw unexpected(expected)
    }
    let digits = bytes[position...].prefix { $0.isDigit || "+-.eE".utf8.contains($0) }
    let text = String(decoding: digits, as: UTF8.self)
    guard Double(text) != nil || digits.endIndex == bytes.count && position > 0 else {
      throw unexpected(expected)
    }
    position = digits.endIndex
    return text
  }

  mutating func string() throws -> String {
    let (range, hasEscapes) = try stringRange()
    return hasEscapes
      ? String(decoding: try unescape(range), as: UTF8.self)
      : String(decoding: UnsafeRawBufferPointer(rebasing: bytes[range]), as: UTF8.self)
  }

  /// A string's bytes, for text that may be as large as the file.
  mutating func stringData() throws -> Data {
    let (range, hasEscapes) = try stringRange()
    return hasEscapes ? try unescape(range) : Data(UnsafeRawBufferPointer(rebasing: bytes[range]))
  }

  private mutating func stringRange() throws -> (range: Range<Int>, hasEscapes: Bool) {
    try expect("\"", "a string")
    let start = position
    while let quote = find(0x22, from: position, before: bytes.count) {
      position = quote + 1
      // The quote that opened the string stops this.
      var run = quote
      while bytes[run - 1] == 0x5C { run -= 1 }
      if (quote - run) & 1 == 0 {
        return (start..<quote, find(0x5C, from: start, before: quote) != nil)
      }
    }
    position = bytes.count
    throw unexpected("a closing quote")
  }

  /// Tests are built without optimization, where a Swift loop over a large body takes seconds.
  private func find(_ byte: Int32, from start: Int, before end: Int) -> Int? {
    guard let base = bytes.baseAddress, let found = memchr(base + start, byte, end - start) else {
      return nil
    }
    return UnsafeRawPointer(found) - base
  }

  private mutating func unescape(_ range: Range<Int>) throws -> Data {
    // No escape is shorter than what it stands for.
    var result = Data(count: range.count)
    result.count = try result.withUnsafeMutableBytes { (output: UnsafeMutableRawBufferPointer) in
      guard let source = bytes.baseAddress, let target = output.baseAddress else { return 0 }
      var (index, count, end) = (range.lowerBound, 0, range.upperBound)
      while true {
        let stop = find(0x5C, from: index, before: end) ?? end
        memcpy(target + count, source + index, stop - index)
        (index, count) = (stop, count + stop - index)
        if index == end { return count }
        let scalar = try escape(at: &index, before: end)
        if scalar.isASCII {
          output[count] = UInt8(ascii: scalar)
          count += 1
        } else {
          UTF8.encode(scalar) {
            output[count] = $0
            count += 1
          }
        }
      }
    }
    return result
  }

  private mutating func escape(at index: inout Int, before end: Int) throws -> Unicode.Scalar {
    if let unit = codeUnit(at: index, before: end) {
      index += 6
      guard (0xD800..<0xDC00).contains(unit), let low = codeUnit(at: index, before: end),
        (0xDC00..<0xE000).contains(low)
      else { return Unicode.Scalar(unit) ?? "\u{FFFD}" }
      index += 6
      return Unicode.Scalar(0x10000 + (unit - 0xD800) << 10 + (low - 0xDC00)) ?? "\u{FFFD}"
    }
    index += 2
    let letter = Unicode.Scalar(bytes[index - 1])
    switch letter {
    case "\"", "\\", "/": return letter
    case "n": return "\n"
    case "r": return "\r"
    case "t": return "\t"
    case "b": return "\u{8}"
    case "f": return "\u{C}"
    default:
      position = index - 1
      throw unexpected("an escape sequence")
    }
  }

  /// The value of the `\uXXXX` that starts at `index`.
  private func codeUnit(at index: Int, before end: Int) -> UInt32? {
    guard index + 6 <= end, bytes[index] == 0x5C, bytes[index + 1] == UInt8(ascii: "u") else {
      return nil
    }
    var unit: UInt32 = 0
    for byte in bytes[(index + 2)..<(index + 6)] {
      guard let digit = byte.hexValue else { return nil }
      unit = unit << 4 | UInt32(digit)
    }
    return unit
  }

  private mutating func take(_ character: Unicode.Scalar) -> Bool {
    guard isAt(character) else { return false }
    position += 1
    return true
  }

  private mutating func take(word: String) -> Bool {
    guard bytes[position...].starts(with: word.utf8) else { return false }
    position += word.utf8.count
    return true
  }

  private mutating func expect(_ character: Unicode.Scalar, _ expected: String) throws {
    guard take(character) else { throw unexpected(expected) }
  }

  private var line: Int { bytes[..<position].reduce(1) { $1 == 0x0A ? $0 + 1 : $0 } }

  private func unexpected(_ expected: String) -> Failure {
    let rest = bytes[position...]
    let endsInsideWord =
      rest.count < 5 && ["true", "false", "null"].contains { $0.utf8.starts(with: rest) }
    guard let byte = rest.first, !endsInsideWord else {
      return Failure(problem: "The text is cut off on line \(line).", isCutOff: true)
    }
    // Only one character is shown, because the value may be a credential.
    let found = byte < 0x80 ? String(Unicode.Scalar(byte)).quoted : "byte \(byte)"
    return Failure(problem: "Expected \(expected) on line \(line), but found \(found).")
  }

  private func tooDeep(_ limit: Int) -> Failure {
    Failure(problem: "It nests more than \(limit) levels deep on line \(line).")
  }
}
