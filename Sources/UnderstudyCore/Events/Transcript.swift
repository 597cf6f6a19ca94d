/// What has happened on a timeline: events of every kind, in order, with their virtual times.
///
/// It holds no real times or addresses, so a test can compare it with fixed text. It keeps at least
/// its last 500,000 lines.
public struct Transcript: Sendable, Equatable, CustomStringConvertible {
  /// One line of a transcript.
  public struct Entry: Sendable, Equatable {
    let label: EventLabel
    let tick: Int64
    let source: EventKind

    /// What happened.
    public var text: String { label.text }

    /// The virtual time that had elapsed when it happened.
    public var time: Duration { .nanoseconds(tick) }

    /// Where it came from: "event", "clock", "timer", "dispatch", "notification", "location",
    /// "geocoding" or "network".
    public var kind: String { source.rawValue }

    /// Whether both have the same time, kind and text.
    public static func == (lhs: Entry, rhs: Entry) -> Bool {
      lhs.tick == rhs.tick && lhs.source == rhs.source && lhs.text == rhs.text
    }
  }

  /// The entries, oldest first. At a million, the older half is dropped.
  public private(set) var entries: [Entry] = []

  /// How many early entries were dropped.
  public private(set) var droppedCount: Int = 0

  /// One line per entry, in aligned columns: time, kind and text.
  public var description: String {
    let dropped = droppedCount > 0 ? ["(\(droppedCount) earlier events were dropped)"] : []
    return (dropped + Self.table(entries)).joined(separator: "\n")
  }

  mutating func append(_ entry: Entry, capacity: Int = 1_000_000) {
    if entries.count == capacity {
      entries.removeFirst(capacity / 2)
      droppedCount += capacity / 2
    }
    entries.append(entry)
  }

  /// The last entries under a heading, for a failure message.
  ///
  /// Events that repeat are shown once, with their count, so that what came before them is seen too.
  package func ending(_ limit: Int = 10) -> String? {
    guard !entries.isEmpty else { return nil }
    var finder = RepeatFinder(entries)
    var (start, shown, notes) = (entries.count, [Entry](), [Int: String]())
    while start > 0, shown.count < limit {
      let (length, count) = finder.repeatEnding(at: start) ?? (1, 1)
      if count > 1 {
        notes[shown.count] =
          "(\(length == 1 ? "that event repeats" : "those \(length) events repeat") "
          + "\(count - 1) more times, until \(entries[start - 1].time.readable))"
      }
      start -= length * count
      shown += entries[start..<start + length].reversed()
    }
    let rows = Self.table(shown.reversed()).enumerated().flatMap { index, row in
      [row] + (notes[shown.count - 1 - index].map { [$0] } ?? [])
    }
    let (total, covered) = (entries.count + droppedCount, entries.count - start)
    let heading = total > covered ? "Last \(covered) of \(total) events:" : "Transcript:"
    return ([heading] + rows.map { "  " + $0 }).joined(separator: "\n")
  }

  static func table(_ entries: some Collection<Entry>) -> [String] {
    let times = entries.map { $0.tick == EventQueue.never ? "never" : $0.time.readable }
    let timeWidth = times.reduce(0) { max($0, $1.count) }
    let kindWidth = entries.reduce(8) { max($0, $1.kind.count) }
    return zip(times, entries).map { time, entry in
      let text = entry.text.split(omittingEmptySubsequences: false, whereSeparator: \.isNewline)
      return String(repeating: " ", count: timeWidth - time.count) + time + "  " + entry.kind
        + String(repeating: " ", count: kindWidth - entry.kind.count + 2)
        + text.joined(separator: "\\n")
    }
  }
}
