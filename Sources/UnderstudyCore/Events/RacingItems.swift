/// Things that arrived from racing threads within one step, put into an order that is the same on
/// every run.
struct RacingItems<Item> {
  private var items: [(key: [UInt8], item: Item)] = []

  var isEmpty: Bool { items.isEmpty }

  mutating func add(_ item: Item, key: String) { items.append((Self.sortable(key), item)) }

  /// The items by key. Those with equal keys stay in order of arrival.
  var sorted: [Item] { items.sorted { $0.key.lexicographicallyPrecedes($1.key) }.map(\.item) }

  mutating func takeSorted() -> [Item] {
    defer { items = [] }
    return sorted
  }

  /// Puts its length before each run of digits, so that "page/2" comes before "page/10".
  private static func sortable(_ key: String) -> [UInt8] {
    var bytes: [UInt8] = []
    var lengthIndex: Int?
    for byte in key.utf8 {
      if !(UInt8(ascii: "0")...UInt8(ascii: "9")).contains(byte) {
        lengthIndex = nil
      } else if let lengthIndex {
        bytes[lengthIndex] &+= 1
      } else {
        bytes += [UInt8(ascii: "0"), 1]
        lengthIndex = bytes.count - 1
      }
      bytes.append(byte)
    }
    return bytes
  }
}
