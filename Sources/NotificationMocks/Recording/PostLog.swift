import Foundation
import UnderstudyCore

/// What a recorder saw posted, matching or not, kept as text for a failure to show.
struct PostLog {
  struct Line {
    let name: Notification.Name
    let text: String
    /// Why it did not match, if it had the name.
    let flaw: String?
  }

  private static let shown = 10

  private var first: [Line] = []
  private(set) var total = 0
  private var firstNearMiss: (index: Int, line: Line)?
  private var firstOfName: [Notification.Name: Int] = [:]

  var hasNearMiss: Bool { firstNearMiss != nil }

  /// Whether a further line could be shown, and so is worth describing.
  func hasRoom(forNearMiss isNearMiss: Bool) -> Bool {
    total < Self.shown || (isNearMiss && !hasNearMiss)
  }

  mutating func add(_ line: Line) {
    if total < Self.shown { first.append(line) }
    if line.flaw != nil, !hasNearMiss { firstNearMiss = (total, line) }
    if firstOfName[line.name] == nil { firstOfName[line.name] = total }
    total += 1
  }

  /// Says why a post that seemed to match does not after all. `line` is for one that was not kept.
  mutating func reject(at index: Int, as line: Line) {
    var line = line
    if index < first.count {
      line = Line(name: line.name, text: first[index].text, flaw: line.flaw)
      first[index] = line
    }
    if index < firstNearMiss?.index ?? .max { firstNearMiss = (index, line) }
  }

  /// A numbered list with the nearest miss marked, even if it lies past where the list is cut.
  func paragraph(during period: String, missing names: [Notification.Name]) -> String {
    guard total > 0 else { return "Nothing was posted on this center \(period)." }
    var lines = Array(first.enumerated())
    if let nearest = firstNearMiss ?? nearestName(to: names) {
      lines.removeAll { $0.offset == nearest.index }
      lines.insert((nearest.index, nearest.line), at: min(nearest.index, lines.count))
    }
    let rows = lines.map { index, line in
      "  \(index + 1). \(line.text)" + (line.flaw.map { "   <- \($0)" } ?? "")
    }
    let rest = total > rows.count ? ["  and \(total - rows.count) more"] : []
    return (["Posted on this center \(period):"] + rows + rest).joined(separator: "\n")
  }

  private func nearestName(to names: [Notification.Name]) -> (index: Int, line: Line)? {
    guard let wanted = names.first(where: { firstOfName[$0] == nil })?.rawValue else { return nil }
    let candidates = firstOfName.filter { !names.contains($0.key) }.map { name, index in
      (name: name, index: index, distance: editDistance(name.rawValue, wanted))
    }
    guard let best = candidates.min(by: { ($0.distance, $0.index) < ($1.distance, $1.index) }),
      best.distance <= max(wanted.count / 3, 1)
    else { return nil }
    let text = best.index < first.count ? first[best.index].text : best.name.quoted
    return (best.index, Line(name: best.name, text: text, flaw: "nearest name"))
  }
}
