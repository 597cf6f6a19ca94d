import Foundation

/// Gets the bytes of a GPX file into a form that `XMLScanner` can read.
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

  /// Returns the text with one byte for each ASCII character.
  ///
  /// Tags, numbers and times are ASCII, and nothing else is read. So UTF-8, Latin-1 and their
  /// like need no decoding, and a wrong encoding in the declaration does no harm.
  static func narrowed(_ data: Data) throws -> Data {
    try checkSize(data.count)
    let head = Array(data.prefix(4))
    if head.starts(with: [0x1F, 0x8B]) || head == [0x50, 0x4B, 3, 4] {
      throw RouteError("The file is compressed. Unpack it first.", line: 1)
    }
    guard head.count == 4 else { return data }
    // The first character is a byte order mark or ASCII, so its zeros show the layout.
    switch (head[0], head[1], head[2], head[3]) {
    case (0, 0, _, _): return narrowed(data, width: 4, lowByte: 3)
    case (_, _, 0, 0): return narrowed(data, width: 4, lowByte: 0)
    case (0xFE, 0xFF, _, _), (0, _, _, _): return narrowed(data, width: 2, lowByte: 1)
    case (0xFF, 0xFE, _, _), (_, 0, _, _): return narrowed(data, width: 2, lowByte: 0)
    default: return data
    }
  }

  private static func narrowed(_ data: Data, width: Int, lowByte: Int) -> Data {
    data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
      var narrow: [UInt8] = []
      narrow.reserveCapacity(bytes.count / width)
      for start in stride(from: 0, through: bytes.count - width, by: width) {
        let isASCII = (0..<width).allSatisfy { bytes[start + $0] < ($0 == lowByte ? 0x80 : 1) }
        if isASCII || start > 0 { narrow.append(isASCII ? bytes[start + lowByte] : .questionMark) }
      }
      return Data(narrow)
    }
  }

  private static func checkSize(_ count: Int) throws {
    guard count > byteLimit else { return }
    throw RouteError("The file has \(count) bytes, and the limit is 1 GB. Use a part of the track.")
  }
}
