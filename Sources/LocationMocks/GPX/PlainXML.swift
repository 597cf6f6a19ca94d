import Foundation

/// XML that has been cut down to tags and text in UTF-8, with every line where it was.
///
/// `XMLParser` must not see the rest: it expands the entities of a document type, and on Linux it
/// crashes on an instruction such as `<?a?>`.
///
/// This also keeps the promise that a file which the first release read is still read: one with a
/// wrong encoding or a blank line before its declaration, a bare "&", or control characters.
struct PlainXML {
  /// Stands for an "&" that the parser is not to act on.
  static let ampersand = "\u{7F}"

  /// The bytes that need a look, as a C string: control characters, and those of other markup.
  private static let stops: [CChar] =
    (1..<32).filter { $0 != 9 && $0 != 10 } + "!?&]".utf8CString

  private(set) var data = Data()
  private var source: Data
  private var position = 0

  init(_ file: Data) {
    source = Data(Self.text(of: file).utf8)
    source.append(0)
    data.reserveCapacity(source.count)
    while position < source.count {
      let start = position
      position += source.withUnsafeBytes { bytes in
        bytes.bindMemory(to: CChar.self).baseAddress.map { strcspn($0 + start, Self.stops) } ?? 0
      }
      data.append(source[start..<position])
      passStop()
    }
    source = Data()
    data.count = data.lastIndex { $0 > 32 }.map { $0 + 1 } ?? 0
    // The parser would report half a tag as if it were whole.
    let lastBracket = data.lastIndex { $0 == UInt8(ascii: "<") || $0 == UInt8(ascii: ">") }
    if let lastBracket, data[lastBracket] == UInt8(ascii: "<") { data.count = lastBracket + 1 }
  }

  /// The same with the slips mended that the first release let pass, and that XML forbids: end tags
  /// in another case, odd names, and attributes that are repeated, run together or have a "<".
  var mended: Data {
    let name = #"[^\s<=>/]++"#
    let read = #"(?:\w++:)?(?:lat|lon|creator)\s*=\s*(?:"[^"<]*+"|'[^'<]*+')"#
    let unread = #"\#(name)\s*=\s*(?:"[^"]*+"|'[^']*+')"#
    let repairs = [
      // Goes through the attributes of each tag, and drops those that are not read.
      (#"(<\#(name)|\G(?<=["']))(\s*+)(?:(\#(read))|\#(unread))"#, "$1$2 $3"),
      (#" (?=(lat|lon|creator))\#(read)(?=[^<>]{0,2000} \1\s*=)"#, " "),
      (#"<(/?)(?![a-z_][a-z0-9_.:-]*+[\s/>])\#(name)"#, "<$1_"),
    ]
    let text = repairs.reduce(String(decoding: data, as: UTF8.self).lowercased()) {
      $0.replacingOccurrences(of: $1.0, with: $1.1, options: .regularExpression)
    }
    return Data(text.utf8)
  }

  /// Only ASCII is read, so every encoding with one byte for it can pass as UTF-8.
  private static func text(of file: Data) -> String {
    let head = Array(file.prefix(4)) + [1, 1, 1, 1]
    let encoding: String.Encoding? =
      switch (head[0], head[1], head[2], head[3]) {
      case (0, 0, _, _): .utf32BigEndian
      case (_, _, 0, 0): .utf32LittleEndian
      case (0xFE, 0xFF, _, _), (0, _, _, _): .utf16BigEndian
      case (0xFF, 0xFE, _, _), (_, 0, _, _): .utf16LittleEndian
      default: nil
      }
    return encoding.flatMap { String(data: file, encoding: $0) }
      ?? String(decoding: file, as: UTF8.self)
  }

  private mutating func passStop() {
    let stop = Unicode.Scalar(source[position])
    switch stop {
    case "!" where data.last == UInt8(ascii: "<"), "?" where data.last == UInt8(ascii: "<"):
      return passMarkup()
    case "]" where has("]]>", at: position): position += 2
    case "&" where !isASCIIReference: data.append(contentsOf: Self.ampersand.utf8)
    case "\r" where source[position + 1] == UInt8(ascii: "\n"): break
    case "\r": data.append(UInt8(ascii: "\n"))
    default: data.append(max(source[position], UInt8(ascii: " ")))
    }
    position += 1
  }

  /// Drops a comment, an instruction or a declaration, or unwraps character data.
  private mutating func passMarkup() {
    let isText = has("![CDATA[", at: position)
    let closing = isText ? "]]>" : has("!--", at: position) ? "-->" : "?>"
    let isDeclaration = closing == "?>" && has("!", at: position)
    guard let end = isDeclaration ? endOfDeclaration : end(of: closing, from: position + 1) else {
      // The "<" stays, so the file reads as cut off.
      position = source.count
      return
    }
    data.removeLast()
    if isText {
      position += "![CDATA[".utf8.count
      for index in position..<end where source[index] == UInt8(ascii: "<") {
        source[index] = UInt8(ascii: "(")
      }
    } else {
      let lineEnds = String(decoding: source[position..<end], as: UTF8.self)
        .filter { $0 == "\n" || $0 == "\r" || $0 == "\r\n" }
      data.append(contentsOf: repeatElement(UInt8(ascii: "\n"), count: lineEnds.count))
      position = end
    }
  }

  /// The end of `<!DOCTYPE …>`, with the declarations inside it.
  private var endOfDeclaration: Int? {
    var (next, depth): (Int?, Int) = (position, 1)
    while let index = next, depth > 0, index < source.count {
      next = index + 1
      switch Unicode.Scalar(source[index]) {
      case "<" where has("<!--", at: index): next = end(of: "-->", from: index)
      case "\"": next = end(of: "\"", from: index + 1)
      case "'": next = end(of: "'", from: index + 1)
      case "<": depth += 1
      case ">": depth -= 1
      default: break
      }
    }
    return depth == 0 ? next : nil
  }

  /// Whether the "&" begins a reference such as `&#43;`, which a number or a time may have.
  private var isASCIIReference: Bool {
    let isHex = has("&#x", at: position)
    guard has("&#", at: position) else { return false }
    let digits = source[(position + (isHex ? 3 : 2))...].prefix(12).prefix { $0 != 0x3B }
    let code = Int(String(decoding: digits, as: UTF8.self), radix: isHex ? 16 : 10) ?? 0
    return (32..<127).contains(code) || [9, 10, 13].contains(code)
  }

  private func has(_ word: String, at index: Int) -> Bool {
    source[index...].starts(with: word.utf8)
  }

  private func end(of word: String, from index: Int) -> Int? {
    source.range(of: Data(word.utf8), in: index..<source.count)?.upperBound
  }
}
