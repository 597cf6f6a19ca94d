import Foundation

/// Loads a GPX file, and refuses at once what is too large or is not XML.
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

  /// Throws unless the data may be XML. It looks only at the start, however long the file is.
  static func checkStart(of data: Data) throws {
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
