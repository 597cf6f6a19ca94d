import Foundation

#if canImport(FoundationXML)
  import FoundationXML
#endif

/// Feeds a `GPXReader` from `XMLParser`, and puts that parser's error codes into words.
final class GPXParser: NSObject, XMLParserDelegate {
  private let data: Data
  private var reader: GPXReader
  private var error: (any Error)?

  /// Returns the reader once it has taken in the whole document.
  static func read(_ xml: Data, with reader: consuming GPXReader) throws -> GPXReader {
    let parser = GPXParser(xml, reader)
    if let error = parser.run() { throw error }
    return parser.reader
  }

  private init(_ data: Data, _ reader: GPXReader) {
    self.data = data
    self.reader = reader
  }

  private func run() -> (any Error)? {
    // As a stream, because on Linux the parser fails on large data.
    let parser = XMLParser(stream: InputStream(data: data))
    parser.delegate = self
    // Its result cannot be trusted: it is true for a document that is cut off.
    let isWhole = parser.parse() && reader.isComplete
    if error == nil, !isWhole { error = syntaxError(parser.parserError, line: parser.lineNumber) }
    return error
  }

  func parser(
    _ parser: XMLParser, didStartElement name: String, namespaceURI: String?,
    qualifiedName: String?, attributes: [String: String]
  ) {
    guard error == nil else { return }
    do {
      try reader.open(name, attributes: attributes, line: parser.lineNumber)
    } catch {
      stop(parser, with: error)
    }
  }

  func parser(_: XMLParser, foundCharacters text: String) { reader.add(text) }

  func parser(_: XMLParser, foundCDATA data: Data) {
    reader.add(String(decoding: data, as: UTF8.self))
  }

  func parser(
    _ parser: XMLParser, didEndElement: String, namespaceURI: String?, qualifiedName: String?
  ) {
    guard error == nil else { return }
    do {
      try reader.close()
    } catch {
      stop(parser, with: error)
    }
  }

  func parser(_ parser: XMLParser, parseErrorOccurred cause: any Error) {
    // Higher codes are warnings, and namespaces that were not declared.
    guard error == nil, (cause as NSError).code < 97 else { return }
    stop(parser, with: syntaxError(cause, line: parser.lineNumber))
  }

  private func stop(_ parser: XMLParser, with error: any Error) {
    self.error = error
    parser.abortParsing()
  }

  private func syntaxError(_ cause: (any Error)?, line: Int) -> RouteError {
    if data.allSatisfy({ $0 <= 32 }) { return RouteError("The file is empty.", line: 1) }
    let open = reader.current.map { "\($0) from line \($0.line)" } ?? "a tag"
    // These are libxml2's codes. On Linux `XMLParser.ErrorCode` has other numbers.
    let code = (cause as NSError?)?.code ?? 0
    if let error = forbiddenCharacter(upTo: line, mayBeReference: code == 9) { return error }
    var reason = "The XML is not well-formed (error \(code) of XMLParser)."
    switch code {
    case _ where reader.isComplete:
      reason = "The file goes on after </gpx>. Keep one document in a file."
    case _ where isCutOff: reason = "The file is cut off: it ends inside \(open)."
    case 4: reason = "This is not GPX: it starts with text, not <gpx>."
    case 39, 41:
      reason = "An attribute needs a value in straight quotes."
    case 23, 26, 68:
      reason =
        "A \"<\" or \"&\" is not markup, or a tag is not closed. In text, write &lt; or &amp;."
    case 38, 42, 65, 73, 76:
      reason =
        code == 76
        ? "Another tag is closed while \(open) is still open."
        : "A tag is not closed with \">\", or its attributes are malformed."
    default: break
    }
    return RouteError(reason, line: max(line, 1))
  }

  /// Names the first character that XML does not allow, which the parser reports by many codes.
  private func forbiddenCharacter(upTo lastLine: Int, mayBeReference: Bool) -> RouteError? {
    let character = #"[\x00-\x08\x0B\x0C\x0E-\x1F\uFFFE\uFFFF]"#
    let reference =
      #"|&#0*(?:[0-8]|1[124-9]|2\d|3[01]|5529[6-9]|55[3-9]\d\d|56\d{3}|57[0-3]\d\d|6553[45]|\d{7,9});"#
      + #"|(?i:&#x0*(?:[0-8BCEF]|1[\dA-F]|D[89A-F][\dA-F]{2}|FFF[EF]|[\dA-F]{6,8});)"#
    let text = String(decoding: data, as: UTF8.self)
    guard
      let found = text.range(
        of: character + (mayBeReference ? reference : ""), options: .regularExpression),
      let first = text[found].unicodeScalars.first
    else { return nil }
    let line = text[..<found.lowerBound].utf8.count { $0 == 10 } + 1
    guard line <= lastLine else { return nil }
    let name = first == "&" ? String(text[found]) : String(format: "U+%04X", first.value)
    return RouteError("XML does not allow the character \(name). Remove it.", line: line)
  }

  private var isCutOff: Bool {
    let endTag = reader.root.map { "</\($0.name)" } ?? "<"
    guard let end = data.range(of: Data(endTag.utf8), options: .backwards) else { return true }
    return !data[end.upperBound...].contains(UInt8(ascii: ">"))
  }
}
