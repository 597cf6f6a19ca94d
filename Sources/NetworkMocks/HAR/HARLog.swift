import Foundation

/// The JSON of a HAR file, and what is said when it cannot be decoded.
struct HARLog: Decodable {
  private enum Key: String, CodingKey {
    case log, entries, creator, name
    case standInsOfApp = "_standInsOfApp"
  }

  private struct EntryFailure: Error {
    let number: Int
    let fault: HARFault
  }

  private(set) var entries: [HAREntry] = []
  let creator: String?
  let standInsOfApp: [String]?

  init(from decoder: any Decoder) throws {
    let log = try decoder.container(keyedBy: Key.self)
      .nestedContainer(keyedBy: Key.self, forKey: .log)
    creator = try? log.nestedContainer(keyedBy: Key.self, forKey: .creator)
      .decode(String.self, forKey: .name)
    standInsOfApp = try? log.decode([String].self, forKey: .standInsOfApp)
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
      guard let whole = JSON.withWholeCharacters(data) else {
        throw HARError(url, Self.syntaxProblem(in: data))
      }
      self = try HARLog(whole, from: url)
    } catch {
      throw HARError(url, "It is not a HAR file. It has no list named log.entries.")
    }
  }

  private static func syntaxProblem(in data: Data) -> String {
    // UTF-16 has a zero among its first bytes, and `JSONDecoder` reads it.
    guard data.prefix(4).contains(0) || String(data: data, encoding: .utf8) != nil else {
      return "It is not UTF-8, as a HAR file must be. Save it again with the encoding UTF-8, or "
        + "convert it: iconv -f <its encoding> -t UTF-8."
    }
    return "It is not valid JSON. \(JSON.syntaxProblem(in: data))"
  }
}
