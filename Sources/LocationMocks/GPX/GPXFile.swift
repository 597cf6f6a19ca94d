import Foundation

/// Loads a GPX file, and refuses at once what is too large or must not reach `XMLParser`.
enum GPXFile {
  static let byteLimit = 1_000_000_000

  static func read(_ url: URL) throws -> Data {
    guard url.isFileURL else {
      throw RouteError("A route is read only from a file URL. Save the file beside your tests.")
    }
    let path = url.resolvingSymlinksInPath().path
    guard let attributes = try? FileManager.default.attributesOfItem(atPath: path) else {
      throw RouteError("There is no file at \(url.path).")
    }
    try checkSize((attributes[.size] as? NSNumber)?.intValue ?? 0)
    // Reading a pipe or a device might never end.
    guard attributes[.type] as? FileAttributeType == .typeRegular,
      let data = try? Data(contentsOf: url, options: .mappedIfSafe)
    else { throw RouteError("\(url.path) is not a file that can be read.") }
    return data
  }

  /// The document in UTF-8 with no declaration, and with every line where it was.
  ///
  /// Only ASCII values are read, so any encoding with one byte for those can pass as UTF-8.
  static func xml(of file: Data) throws -> Data {
    try checkStart(of: file)
    let isUTF16 = file.starts(with: [0xFF, 0xFE]) || file.starts(with: [0xFE, 0xFF])
    let text = isUTF16 ? String(data: file, encoding: .utf16) : nil
    var data = Data((text ?? String(decoding: file, as: UTF8.self)).utf8)
    // The parser counts only line feeds.
    if data.range(of: Data([10])) == nil { data = Data(data.map { $0 == 13 ? 10 : $0 }) }
    blankInstructions(in: &data)
    // It would expand the entities that a document type declares.
    if data.range(of: Data("<!DOCTYPE".utf8)) != nil,
      case let text = String(decoding: data, as: UTF8.self),
      let prolog = text.range(
        of: #"(?s)\A(?:[\s\uFEFF]++|<!--.*?-->|<\?.*?\?>)*+<!DOCTYPE"#, options: .regularExpression)
    {
      throw RouteError(
        "The file has a <!DOCTYPE>, which GPX does not use. Remove it.",
        line: text[prolog].utf8.count { $0 == 10 } + 1)
    }
    data.count = data.lastIndex { $0 > 32 }.map { $0 + 1 } ?? 0
    // In a file that is cut off, it would report half a tag as if it were whole.
    let last = data.lastIndex { $0 == UInt8(ascii: "<") || $0 == UInt8(ascii: ">") }
    if let last, data[last] == UInt8(ascii: "<") { data.count = last + 1 }
    return data
  }

  /// The declaration may name another encoding or follow a blank line, and on Linux the parser
  /// crashes on an instruction with no content, such as `<?a?>`.
  private static func blankInstructions(in data: inout Data) {
    var position = 0
    while let start = data.range(of: Data("<?".utf8), in: position..<data.count) {
      position = data[start.upperBound...].firstIndex(where: "<>".utf8.contains) ?? data.count
      guard data[(position - 1)...].starts(with: "?>".utf8) else { continue }
      for index in start.lowerBound...position where data[index] != 10 { data[index] = 32 }
    }
  }

  /// Throws unless the data may be XML. It looks only at the start, however long the file is.
  private static func checkStart(of data: Data) throws {
    try checkSize(data.count)
    if data.starts(with: [0x1F, 0x8B]) || data.starts(with: [0x50, 0x4B, 3, 4]) {
      throw RouteError("The file is compressed. Unpack it first.", line: 1)
    }
    let (start, byteOrderMarks) = (data.prefix(100_000), [0xEF, 0xBB, 0xBF, 0xFE, 0xFF] as [UInt8])
    switch start.first(where: { $0 > 32 && !byteOrderMarks.contains($0) }) {
    case UInt8(ascii: "<"): break
    case nil where start.count == data.count: throw RouteError("The file is empty.", line: 1)
    case nil: throw RouteError("This is not GPX: its first 100 kB are blank.", line: 1)
    default: throw RouteError("This is not GPX: it starts with text, not <gpx>.", line: 1)
    }
  }

  private static func checkSize(_ count: Int) throws {
    guard count > byteLimit else { return }
    throw RouteError("The file has \(count) bytes, and the limit is 1 GB. Use a part of the track.")
  }
}
