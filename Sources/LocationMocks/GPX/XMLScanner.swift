/// Splits XML into tags and text, and checks that the tags nest.
///
/// `XMLParser` will not do: on Linux it accepts files that are cut off, fails on large ones, and
/// gives errors no text. This skips a document type unread, so no entity is expanded or fetched.
struct XMLScanner {
  enum Token {
    /// An opening tag. Read its attributes with `nextAttribute()`, or leave them.
    case open(name: Bytes)
    case close
    case text(Bytes)
  }

  static let depthLimit = 1000

  private let bytes: Bytes
  private var position = 0
  private var openTags: [Range<Int>] = []
  private var isInTag = false
  private var isEmptyElement = false

  /// The offset at which the last token starts.
  private(set) var tokenStart = 0

  /// The number of open elements, counting one that was just opened.
  var depth: Int { openTags.count }

  init(_ bytes: Bytes) {
    self.bytes = bytes
    if bytes.starts(with: [0xEF, 0xBB, 0xBF]) { position = 3 }
  }

  /// Returns the next token, or nil at the end. Text that is only white space is left out.
  mutating func next() throws -> Token? {
    while isInTag { _ = try nextAttribute() }
    if isEmptyElement {
      isEmptyElement = false
      openTags.removeLast()
      return .close
    }
    while true {
      let textStart = position
      skipSpace()
      tokenStart = position
      guard position < bytes.count else {
        if openTags.isEmpty { return nil }
        throw cutOff()
      }
      guard bytes[position].is("<") else {
        while position < bytes.count, !bytes[position].is("<") { position += 1 }
        return .text(bytes.part(textStart..<position))
      }
      position += 1
      if let token = try markup() { return token }
    }
  }

  /// Returns the next attribute of the tag that was just opened, or nil after its last.
  mutating func nextAttribute() throws -> (name: Bytes, value: Bytes)? {
    guard isInTag else { return nil }
    skipSpace()
    isEmptyElement = try skip("/")
    if try skip(">") {
      isInTag = false
      return nil
    }
    let name = bytes.part(try readName())
    guard !name.isEmpty, !isEmptyElement else { throw malformedTag() }
    skipSpace()
    let hasEqualsSign = try skip("=")
    skipSpace()
    let quote = try current()
    guard hasEqualsSign, quote.is("\"") || quote.is("'") else {
      throw error("The attribute \(name.excerpt) needs a value in straight quotes.", at: position)
    }
    position += 1
    let start = position
    while try current() != quote { position += 1 }
    position += 1
    return (name, bytes.part(start..<position - 1))
  }

  /// Returns an error on the line of an offset. Lines are counted only now, to keep reading fast.
  func error(_ reason: String, at offset: Int) -> RouteError {
    RouteError(reason, line: line(at: offset))
  }

  // MARK: After a "<"

  private mutating func markup() throws -> Token? {
    if try skip("/") { return try closingTag() }
    if try skip("?") {
      try skip(past: "?>")
    } else if try !skip("!") {
      return try openingTag()
    } else if bytes.has("--", at: position) {
      position += 2
      try skip(past: "-->")
    } else if bytes.has("[CDATA[", at: position) {
      let start = position + 7
      try skip(past: "]]>")
      return .text(bytes.part(start..<position - 3))
    } else {
      try skipDeclaration()
    }
    return nil
  }

  private mutating func openingTag() throws -> Token {
    let name = try readName()
    guard !name.isEmpty else {
      throw error("A \"<\" starts no tag. In text, write it as \"&lt;\".", at: tokenStart)
    }
    guard depth < Self.depthLimit else {
      throw error("Elements are nested more than \(Self.depthLimit) deep.", at: tokenStart)
    }
    openTags.append(name)
    isInTag = true
    return .open(name: bytes.part(name))
  }

  private mutating func closingTag() throws -> Token {
    let name = bytes.part(try readName())
    skipSpace()
    guard try skip(">") else { throw malformedTag() }
    guard let open = openTags.popLast() else {
      throw error("</\(name.excerpt)> closes nothing.", at: tokenStart)
    }
    guard name.matches(bytes.part(open)) else {
      throw error("Found </\(name.excerpt)>, but \(describe(open)) is still open.", at: tokenStart)
    }
    return .close
  }

  /// Skips a declaration such as `<!DOCTYPE …>`, with the declarations inside its brackets.
  private mutating func skipDeclaration() throws {
    var isInBrackets = false
    while true {
      if bytes.has("<!--", at: position) { try skip(past: "-->") }
      let byte = try current()
      if byte.is("<"), bytes.has("<!--", at: position) { continue }
      position += 1
      switch Unicode.Scalar(byte) {
      case "\"": try skip(past: "\"")
      case "'": try skip(past: "'")
      case "[": isInBrackets = true
      case "]": isInBrackets = false
      case ">" where !isInBrackets: return
      default: break
      }
    }
  }

  // MARK: Bytes

  private func current() throws -> UInt8 {
    guard position < bytes.count else { throw cutOff() }
    return bytes[position]
  }

  private mutating func skipSpace() {
    while position < bytes.count, bytes[position].isSpace { position += 1 }
  }

  private mutating func skip(_ character: Unicode.Scalar) throws -> Bool {
    guard try current().is(character) else { return false }
    position += 1
    return true
  }

  private mutating func skip(past end: StaticString) throws {
    while try current() != end.utf8Start.pointee || !bytes.has(end, at: position) { position += 1 }
    position += end.utf8CodeUnitCount
  }

  private mutating func readName() throws -> Range<Int> {
    let start = position
    while true {
      let byte = try current()
      // "<", "=" and ">" are neighbours in ASCII.
      if byte.isSpace || byte &- 60 < 3 || byte.is("/") { return start..<position }
      position += 1
    }
  }

  // MARK: Errors

  private func cutOff() -> RouteError {
    let place = openTags.last.map { "inside \(describe($0))" } ?? "inside a tag"
    let end = bytes.lastIndex { !$0.isSpace } ?? 0
    return error("The file is cut off: it ends \(place).", at: end)
  }

  private func malformedTag() -> RouteError {
    error("A tag is not closed with \">\".", at: tokenStart)
  }

  private func describe(_ tag: Range<Int>) -> String {
    "<\(bytes.part(tag).excerpt)> from line \(line(at: tag.lowerBound))"
  }

  private func line(at offset: Int) -> Int {
    (0..<offset).reduce(1) { line, index in
      let isLoneReturn = bytes[index].is("\r") && !bytes.has("\n", at: index + 1)
      return bytes[index].is("\n") || isLoneReturn ? line + 1 : line
    }
  }
}
