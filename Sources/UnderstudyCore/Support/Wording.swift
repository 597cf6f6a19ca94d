import Foundation

/// The phrases that failure messages share.
package enum Wording {
  /// "once", "twice", "3 times".
  package static func times(_ count: Int) -> String {
    count == 1 ? "once" : count == 2 ? "twice" : "\(count) times"
  }

  /// "1 stub", "2 stubs".
  package static func count(_ count: Int, _ noun: String, plural: String? = nil) -> String {
    "\(count) \(count == 1 ? noun : plural ?? noun + "s")"
  }

  /// Indented, numbered lines. A long list is cut, and says how many are left.
  package static func list(
    _ lines: some Collection<String>, numbered: Bool = true, limit: Int = 10
  ) -> String {
    var shown = lines.prefix(limit).enumerated().map { index, line in
      numbered ? "  \(index + 1). \(line)" : "  \(line)"
    }
    if lines.count > limit { shown.append("  and \(lines.count - limit) more") }
    return shown.joined(separator: "\n")
  }

  /// Joins the parts of a message that are present, with a blank line between them.
  package static func paragraphs(_ parts: String?...) -> String {
    parts.compactMap { $0 }.joined(separator: "\n\n")
  }
}

/// How many characters must be added, removed or replaced to turn one text into the other.
///
/// Only the first 256 characters count, which keeps the search for a nearest miss cheap.
package func editDistance(_ first: some StringProtocol, _ second: some StringProtocol) -> Int {
  let target = Array(second.prefix(256))
  var row = Array(0...target.count)
  for character in first.prefix(256) {
    var diagonal = row[0]
    row[0] += 1
    for (index, other) in target.enumerated() {
      let replaced = diagonal + (character == other ? 0 : 1)
      diagonal = row[index + 1]
      row[index + 1] = min(replaced, diagonal + 1, row[index] + 1)
    }
  }
  return row[target.count]
}

/// Writes a line that belongs to no failure, at once.
package func printNote(_ text: String) {
  try? FileHandle.standardError.write(contentsOf: Data("Understudy: \(text)\n".utf8))
}
