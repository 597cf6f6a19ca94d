import Foundation

/// Picks which of the entries that match alike answers a request.
///
/// Those that were recorded with the request's body, and with the stand-ins of its headers, go first.
/// Among equals the oldest that has not
/// answered does, and the last repeats. An entry is out if one of its stand-ins has been paired with
/// another secret than the request has there, and is preferred if all are paired with the request's.
struct EntryPicker {
  /// The app's secret for each stand-in of a file, from its first use on.
  typealias Pairs = [String: String]

  /// Entries with the same open values, in the order in which they were sent.
  private struct Lane {
    let open: [String: OpenValue]
    var entries: ArraySlice<Int>
  }

  /// The lanes for each body, with some of its places left out.
  private struct Shelf {
    let rank: Int
    let leftOut: Set<String>?
    /// The headers that count as part of the body, because they have stand-ins.
    let headers: Set<String>
    var lanes: [Int: [Lane]] = [:]
    /// Where each lane is, by its body and open values.
    var positions: [[Int]: Int] = [:]
  }

  /// The strictest first. The last leaves out the whole body.
  private var shelves: [Shelf] = []
  private var used: Set<Int> = []

  init(_ entries: [HAREntry], of har: HARFile, options: Replay.Options) {
    var redactor = Redactor(options.redaction)
    for (index, entry) in entries.enumerated() {
      let address = RequestValues.address(
        URLParts(entry.request.url), header: { entry.request.headers[$0] },
        matching: options.matching
      ).compactMapValues { OpenValue($0, in: har) }
      file(index, rank: 3, body: [:], leftOut: nil, open: address)
      let type = entry.request.content?.mimeType ?? entry.request.headers["Content-Type"]
      for data in entries.count > 1 || har.standInsOfApp?.isEmpty == false
        ? entry.requestBodies(in: har) : []
      {
        var body = RequestValues.body(data, contentType: type)
        if !har.isOwn {
          // An export has the real secrets, which a test need not have.
          file(index, rank: 0, body: body, leftOut: [], open: address)
          let headers = type.map { [Field(name: "Content-Type", value: $0)] } ?? []
          body = RequestValues.body(
            redactor.erase(.init(url: "", headers: headers, body: data)).body, contentType: type)
        }
        let open = body.compactMapValues { OpenValue($0, in: har) }
        file(
          index, rank: 1, body: body, leftOut: Set(open.keys), open: address.merging(open) { $1 })
        if har.standInsOfApp != nil {
          let names = Set(
            entry.request.headers.fields.filter { OpenValue.hasStandIn($0.value) }.map(\.name))
          let all = body.merging(RequestValues.headers(names) { entry.request.headers[$0] }) { $1 }
          let open = all.compactMapValues { OpenValue($0, in: har) }
          guard !names.isEmpty else { continue }
          file(
            index, rank: 0, body: all, leftOut: Set(open.keys), open: address.merging(open) { $1 },
            headers: names)
        }
        guard har.isOwn, har.standInsOfApp == nil else { continue }
        // Such a recording has a zero for a secret number.
        let zeros = body.filter { $0.value == "0" }.keys
        file(index, rank: 2, body: body, leftOut: Set(open.keys).union(zeros), open: address)
      }
    }
    shelves.sort { $0.rank < $1.rank }
  }

  /// Whether any entry could answer a request with this address.
  func accepts(_ address: RequestValues.Values, pairs: Pairs) -> Bool {
    shelves.last?.lanes[0]?.contains { Self.fit(of: $0, address, pairs) != nil } == true
  }

  mutating func take(
    address: RequestValues.Values, body: RequestValues.Values, header: (String) -> String?,
    pairs: inout Pairs
  ) -> Int? {
    var best: (index: Int, merit: [Int], secrets: Pairs)?
    for shelf in shelves.indices where best.map({ -$0.merit[0] == shelves[shelf].rank }) ?? true {
      let body = body.merging(RequestValues.headers(shelves[shelf].headers, header)) { $1 }
      let (key, values) = (
        Self.key(of: body, leftOut: shelves[shelf].leftOut), address.merging(body) { $1 }
      )
      for (position, lane) in (shelves[shelf].lanes[key] ?? []).enumerated() {
        guard let fit = Self.fit(of: lane, values, pairs) else { continue }
        var entries = lane.entries
        while entries.count > 1, used.contains(entries[entries.startIndex]) {
          entries.removeFirst()
        }
        shelves[shelf].lanes[key]?[position].entries = entries
        let index = entries[entries.startIndex]
        let (isPaired, isUnused) = (
          fit.secrets.keys.allSatisfy { pairs[$0] != nil }, !used.contains(index)
        )
        let merit = [
          -shelves[shelf].rank, fit.isClose ? 1 : 0, isPaired ? 1 : 0, isUnused ? 1 : 0,
          isUnused ? -index : index,
        ]
        if best?.merit.lexicographicallyPrecedes(merit) ?? true {
          best = (index, merit, fit.secrets)
        }
      }
    }
    guard let best else { return nil }
    used.insert(best.index)
    pairs.merge(best.secrets) { old, _ in old }
    return best.index
  }

  private static func fit(of lane: Lane, _ values: RequestValues.Values, _ pairs: Pairs)
    -> OpenValue.Fit?
  {
    var all = OpenValue.Fit()
    for (place, open) in lane.open {
      guard let fit = values[place].flatMap(open.fit),
        fit.secrets.allSatisfy({ pairs[$0] ?? $1 == $1 })
      else { return nil }
      all.isClose = all.isClose && fit.isClose
      all.secrets.merge(fit.secrets) { old, _ in old }
    }
    return all
  }

  private mutating func file(
    _ index: Int, rank: Int, body: RequestValues.Values, leftOut: Set<String>?,
    open: [String: OpenValue], headers: Set<String> = []
  ) {
    let shelf =
      shelves.firstIndex { $0.rank == rank && $0.leftOut == leftOut && $0.headers == headers }
      ?? shelves.count
    if shelf == shelves.count {
      shelves.append(Shelf(rank: rank, leftOut: leftOut, headers: headers))
    }
    let key = Self.key(of: body, leftOut: leftOut)
    if let position = shelves[shelf].positions[[key, open.hashValue]] {
      shelves[shelf].lanes[key]?[position].entries.append(index)
    } else {
      shelves[shelf].positions[[key, open.hashValue]] = shelves[shelf].lanes[key]?.count ?? 0
      shelves[shelf].lanes[key, default: []].append(Lane(open: open, entries: [index]))
    }
  }

  private static func key(of body: RequestValues.Values, leftOut: Set<String>?) -> Int {
    leftOut.map { places in body.filter { !places.contains($0.key) }.hashValue } ?? 0
  }
}
