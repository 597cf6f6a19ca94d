import Foundation

/// The JSON of a HAR file, and what is said when it cannot be decoded.
struct HARLog: Decodable {
  private enum Key: CodingKey {
    case log, entries, creator, name
  }

  private struct EntryFailure: Error {
    let number: Int
    let fault: HARFault
  }

  private(set) var entries: [HAREntry] = []
  let creator: String?

  init(from decoder: any Decoder) throws {
    let log = try decoder.container(keyedBy: Key.self)
      .nestedContainer(keyedBy: Key.self, forKey: .log)
    creator = try? log.nestedContainer(keyedBy: Key.self, forKey: .creator)
      .decode(String.self, forKey: .name)
    var list = try log.nestedUnkeyedContainer(forKey: .entries)
    entries.reserveCapacity(list.count ?? 0)
    while !list.isAtEnd {
      let number = list.currentIndex + 1
      do {
        var entry = try list.decode(HAREntry.self)
        entry.number = number
        if try entry.checkIfReplayable() { entries.append(entry) }
      } catch {
        throw HARFault(error).map { EntryFailure(number: number, fault: $0) } ?? error
      }
    }
  }

  init(_ data: Data, from url: URL) throws {
    do {
      self = try JSON.decode(Self.self, from: data)
    } catch let failure as EntryFailure {
      throw failure.fault.error(in: url, entry: failure.number)
    } catch DecodingError.dataCorrupted {
      guard data.prefix(4096).contains(UInt8(ascii: "{")) else {
        throw HARError(url, "It is not a HAR file. It is not a JSON object.")
      }
      self = try Self.mended(data, from: url)
    } catch {
      throw HARError(url, "It is not a HAR file. It has no list named log.entries.")
    }
  }

  /// Kept because the first release read files with these faults.
  private static func mended(_ data: Data, from url: URL) throws -> HARLog {
    if !data.prefix(4).contains(0) {
      if let mended = asUTF8(data) ?? JSON.withWholeCharacters(data) {
        return try HARLog(mended, from: url)
      }
      // This moves lines, so an error is the unmended file's.
      if let log = try? JSON.withEscapedControls(data).map({ try JSON.decode(Self.self, from: $0) })
      {
        return log
      }
    }
    throw HARError(url, "It is not valid JSON. \(JSON.syntaxProblem(in: data))")
  }

  /// A file in Windows-1252, or with some bytes that are not UTF-8. Nil if it is UTF-8 already.
  private static func asUTF8(_ data: Data) -> Data? {
    let text = String(decoding: data, as: UTF8.self)
    let result = Data(text.utf8)
    guard result != data else { return nil }
    guard
      NSString(string: text).range(of: #"[^\x00-\x7F\uFFFD]"#, options: .regularExpression)
        .location == NSNotFound,
      let western = NSString(data: data, encoding: String.Encoding.windowsCP1252.rawValue)
    else { return result }
    return Data((western as String).utf8)
  }
}
