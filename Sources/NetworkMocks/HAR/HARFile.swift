import Foundation

/// A HAR file that has been read. See https://w3c.github.io/web-performance/specs/HAR/Overview.html.
struct HARFile: Sendable {
  static let sizeLimit = 1 << 30
  static let ownCreator = "Understudy"

  let url: URL
  /// The entries that `URLSession` could have sent, in the file's order.
  let entries: [HAREntry]
  let creator: String?
  /// The stand-ins for secrets that the app brought. Nil unless the file was written with stand-ins.
  let standInsOfApp: Set<String>?
  /// The bodies that stand in files of their own, by the names that entries give them.
  private(set) var sideFiles: [String: Result<Data, Misuse>] = [:]

  /// Whether this package wrote the file, in which case every body is whole and decoded.
  var isOwn: Bool { creator == Self.ownCreator }

  init(at url: URL) throws {
    // Data(contentsOf:) would fetch any other URL from the real network.
    guard url.isFileURL else { throw HARError(url, "It is not a file. Pass a file URL.") }
    let data: Data
    do {
      data = try Self.content(of: url, ifMissing: "Record it first, or check the path.")
    } catch {
      throw HARError(url, Misuse.message(of: error))
    }
    try self.init(data, from: url)
  }

  init(_ data: Data, from url: URL) throws {
    if data.starts(with: [0x1F, 0x8B]) || data.starts(with: "PK".utf8) {
      throw HARError(url, "It is compressed. Unpack it first.")
    }
    if data.count < 4096, data.allSatisfy(\.isWhitespace) { throw HARError(url, "It is empty.") }
    let log = try HARLog(data, from: url)
    self.url = url
    entries = log.entries
    creator = log.creator
    standInsOfApp = log.standInsOfApp.map(Set.init)
    for entry in entries {
      if let name = entry.request.content?.file { readSideFile(name) }
      if let name = entry.response.content?.file { readSideFile(name) }
    }
  }

  private mutating func readSideFile(_ name: String) {
    guard sideFiles[name] == nil else { return }
    let folder = url.resolvingSymlinksInPath().deletingLastPathComponent()
    let file = folder.appendingPathComponent(name).resolvingSymlinksInPath().standardized
    do {
      guard !name.hasPrefix("/"), file.pathComponents.starts(with: folder.pathComponents) else {
        throw Misuse("It leads out of the HAR file's folder.")
      }
      sideFiles[name] = .success(
        try Self.content(of: file, ifMissing: "Keep it beside the HAR file."))
    } catch {
      sideFiles[name] = .failure(Misuse("\(name.quoted): \(Misuse.message(of: error))"))
    }
  }

  private static func content(of url: URL, ifMissing advice: String) throws -> Data {
    let attributes = try? FileManager.default.attributesOfItem(
      atPath: url.resolvingSymlinksInPath().path)
    guard attributes?[.type] as? FileAttributeType == .typeRegular else {
      throw Misuse("There is no such file. \(advice)")
    }
    guard (attributes?[.size] as? NSNumber)?.int64Value ?? 0 <= sizeLimit else {
      throw Misuse("It is larger than the limit of 1 GiB. Export fewer requests.")
    }
    guard let data = try? Data(contentsOf: url, options: .mappedIfSafe) else {
      throw Misuse("It cannot be read. Check its permissions.")
    }
    return data
  }
}
