/// Finds the stretches of a transcript in which the same few events happen again and again.
struct RepeatFinder {
  /// One lap of a poller is a timer, a request, its answer and a few posts.
  private static let longestCycle = 8
  /// Fewer repeats are easier to read in full, with their times.
  private static let fewestRepeats = 5
  /// Making an entry's text is slow, so a stretch is followed back for only this many entries.
  private static let longestStretch = 20_000

  private let entries: [Transcript.Entry]
  private var texts: [Int: String] = [:]

  init(_ entries: [Transcript.Entry]) { self.entries = entries }

  /// The shortest cycle of entries that repeats up to just before `end`, and how often it occurs.
  mutating func repeatEnding(at end: Int) -> (length: Int, count: Int)? {
    for length in 1...Self.longestCycle {
      var start = end - length
      while start > max(end - Self.longestStretch, 0), areAlike(start - 1, start - 1 + length) {
        start -= 1
      }
      let count = (end - start) / length
      if count >= Self.fewestRepeats { return (length, count) }
    }
    return nil
  }

  private mutating func areAlike(_ first: Int, _ second: Int) -> Bool {
    entries[first].source == entries[second].source && text(at: first) == text(at: second)
  }

  private mutating func text(at index: Int) -> String {
    if let known = texts[index] { return known }
    let text = entries[index].text
    texts[index] = text
    return text
  }
}
