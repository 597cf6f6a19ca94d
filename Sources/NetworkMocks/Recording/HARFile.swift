import Foundation

/// Reads a HAR file one entry at a time.
enum HARFile {
  static let sizeLimit = 1 << 30

  static func entries(at url: URL) throws -> [HAREntry] {
    // Data(contentsOf:) would fetch any other URL from the real network.
    guard url.isFileURL else { throw HARError(url, "It is not a file. Pass a file URL.") }
    let attributes = try? FileManager.default.attributesOfItem(
      atPath: url.resolvingSymlinksInPath().path)
    guard attributes?[.type] as? FileAttributeType == .typeRegular else {
      throw HARError(url, "There is no such file. Record it first, or check the path.")
    }
    guard (attributes?[.size] as? NSNumber)?.int64Value ?? 0 <= sizeLimit else {
      throw HARError(url, "It is larger than the limit of 1 GiB. Export fewer requests.")
    }
    guard let data = try? Data(contentsOf: url, options: .mappedIfSafe) else {
      throw HARError(url, "It cannot be read. Check its permissions.")
    }
    return try entries(in: data, from: url)
  }

  static func entries(in data: Data, from url: URL) throws -> [HAREntry] {
    if data.starts(with: [0x1F, 0x8B]) || data.starts(with: "PK".utf8) {
      throw HARError(url, "It is compressed. Unpack it first.")
    }
    guard !data.allSatisfy(\.isWhitespace) else { throw HARError(url, "It is empty.") }
    var entries: [HAREntry]?
    do {
      try JSONReader.read(utf8(data)) { reader in
        try reader.member("log") { try $0.member("entries") { entries = try list(&$0, from: url) } }
      }
    } catch let failure as JSONReader.Failure {
      let isHAR = entries != nil || failure.isCutOff
      throw HARError(url, (isHAR ? "" : "It is not a HAR file. ") + failure.problem)
    }
    guard let entries else { throw HARError(url, "It is not a HAR file. It has no log.entries.") }
    return entries
  }

  private static func list(_ reader: inout JSONReader, from url: URL) throws -> [HAREntry] {
    var entries: [HAREntry] = []
    do {
      try reader.array { reader, index in
        var parser = HAREntryParser()
        do {
          let entry = try parser.parse(&reader)
          if entry.isReplayable { entries.append(entry) }
        } catch {
          let problem = (error as? JSONReader.Failure)?.problem ?? Misuse.message(of: error)
          throw HARError(url, entry: index + 1, field: parser.field, problem)
        }
      }
    } catch let failure as JSONReader.Failure {
      throw HARError(url, field: "log.entries", failure.problem)
    }
    return entries
  }

  /// Windows tools save text as UTF-16, or in the code page of Western Europe.
  private static func utf8(_ data: Data) -> Data {
    let start = Array(data.prefix(2))
    let encoding: String.Encoding? =
      switch start {
      case [0xFF, 0xFE], [0xFE, 0xFF]: .utf16
      case [UInt8(ascii: "{"), 0]: .utf16LittleEndian
      case [0, UInt8(ascii: "{")]: .utf16BigEndian
      default: data.isInWesternCodePage ? .windowsCP1252 : nil
      }
    return encoding.flatMap { data.converted(from: $0, to: .utf8) } ?? data
  }
}

extension Data {
  /// Whether there are bytes above ASCII and none of them is part of a UTF-8 character.
  fileprivate var isInWesternCodePage: Bool {
    withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
      // Eight bytes at a time, since tests are built without optimization.
      var start = 0
      while start + 8 <= bytes.count,
        bytes.loadUnaligned(fromByteOffset: start, as: UInt64.self) & 0x8080_8080_8080_8080 == 0
      {
        start += 8
      }
      guard let first = bytes[start...].firstIndex(where: { $0 >= 0x80 }) else { return false }
      let pairs = zip(bytes[first...], bytes[(first + 1)...])
      // A file that is cut off may end inside its first such character.
      return first < bytes.count - 1 && !pairs.contains { $0 >= 0xC2 && $1 & 0xC0 == 0x80 }
    }
  }
}

extension JSONReader {
  /// Reads one member of an object, and skips the others.
  fileprivate mutating func member(_ name: String, _ read: (inout JSONReader) throws -> Void) throws
  {
    try object { reader, key in try key == name ? read(&reader) : reader.skip() }
  }
}
