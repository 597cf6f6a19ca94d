import Foundation

/// A mock center's observers, by name and in the order in which they were added.
struct ObserverTable {
  typealias Row = (id: Int, entry: ObserverEntry)

  private var byName: [Notification.Name?: [Int: ObserverEntry]] = [:]
  /// Counts up, so it also tells which observers came after some moment.
  private(set) var nextID = 0

  mutating func add(_ entry: ObserverEntry) -> Int {
    defer { nextID += 1 }
    byName[entry.name, default: [:]][nextID] = entry
    return nextID
  }

  mutating func remove(_ id: Int, name: Notification.Name?) -> ObserverEntry? {
    byName[name]?.removeValue(forKey: id)
  }

  func contains(_ row: Row) -> Bool { byName[row.entry.name]?[row.id] != nil }

  func observers(of name: Notification.Name) -> [Row] {
    Self.ordered([byName[name] ?? [:], byName[nil] ?? [:]])
  }

  /// The observers that the code under test has added.
  var appObservers: [Row] { Self.ordered(Array(byName.values)).filter { !$0.entry.isSpy } }

  private static func ordered(_ groups: [[Int: ObserverEntry]]) -> [Row] {
    groups.joined().map { ($0.key, $0.value) }.sorted { $0.id < $1.id }
  }
}
