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
      guard let mended = Self.mended(data) else {
        throw HARError(url, "It is not valid JSON. \(JSON.syntaxProblem(in: data))")
      }
      try self.init(mended, from: url)
    } catch {
      throw HARError(url, "It is not a HAR file. It has no list named log.entries.")
    }
  }

  /// Kept because the first release read them: files in Windows-1252, bytes that are not UTF-8,
  /// and the halves of characters that browsers escape. Nil if there is nothing to mend.
  private static func mended(_ data: Data) -> Data? {
    guard !data.prefix(4).contains(0) else { return nil }
    var text = String(decoding: data, as: UTF8.self)
    if text.utf8.count != data.count,
      NSString(string: text).range(of: #"[^\x00-\x7F\uFFFD]"#, options: .regularExpression)
        .location == NSNotFound,
      let western = NSString(data: data, encoding: String.Encoding.windowsCP1252.rawValue)
    {
      text = western as String
    }
    let half = #"(\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..)|\\u[dD][89a-fA-F].."#
    var units = Array(text.utf16)
    let matches = (try? NSRegularExpression(pattern: half))?
      .matches(in: text, range: NSRange(location: 0, length: units.count))
    for match in matches ?? [] where match.range(at: 1).location == NSNotFound {
      units.replaceSubrange(match.range.lowerBound..<match.range.upperBound, with: #"\uFFFD"#.utf16)
    }
    let result = Data(String(decoding: units, as: UTF16.self).utf8)
    return result == data ? nil : result
  }
}
