/// A min-heap of due times, with ties in order of insertion.
///
/// Each node has four children, which fill one cache line and halve the depth. A heap that has
/// outgrown the cache is sorted once, as it starts to drain, into a list that is read in sequence.
struct DueHeap {
  struct Entry {
    let tick: Int64
    let order: UInt32
    let slot: UInt32

    func precedes(_ other: Entry) -> Bool {
      // The signed difference stays right when `order` wraps around. Taking it off the tick, which
      // is never negative, avoids a branch that the processor cannot predict.
      let isEarlier = Int64(Int32(bitPattern: order &- other.order) >> 31)
      return tick &+ isEarlier < other.tick
    }
  }

  private var entries: [Entry] = []
  /// Entries that have left the heap, the next one last.
  private var sorted: [Entry] = []

  var count: Int { entries.count + sorted.count }

  var first: Entry? { isSortedFirst ? sorted.last : entries.first }

  /// Now and then, the entries that are likely to come next.
  var nextBatch: ArraySlice<Entry>? {
    sorted.count % 16 == 1 && isSortedFirst ? sorted.suffix(17) : nil
  }

  private var isSortedFirst: Bool {
    guard let next = sorted.last else { return false }
    return entries.first.map(next.precedes) ?? true
  }

  mutating func insert(_ entry: Entry) {
    entries.append(entry)
    entries.withUnsafeMutableBufferPointer { heap in
      var index = heap.count - 1
      while index > 0, entry.precedes(heap[(index - 1) / 4]) {
        heap[index] = heap[(index - 1) / 4]
        index = (index - 1) / 4
      }
      heap[index] = entry
    }
  }

  mutating func removeFirst() {
    // The list at least doubles each time, so an entry is sorted only a few times on average.
    if entries.count > max(sorted.count, 1024) {
      sorted += entries
      entries = []
      sorted.sort { $1.precedes($0) }
    }
    guard !isSortedFirst else { return sorted.removeLast(1) }
    guard let last = entries.popLast(), !entries.isEmpty else { return }
    entries.withUnsafeMutableBufferPointer { Self.sink(last, from: 0, in: $0) }
  }

  mutating func removeAll(where isRemoved: (Entry) -> Bool) {
    sorted.removeAll(where: isRemoved)
    entries.removeAll(where: isRemoved)
    entries.withUnsafeMutableBufferPointer { heap in
      for index in heap.indices.reversed() { Self.sink(heap[index], from: index, in: heap) }
    }
  }

  private static func sink(
    _ entry: Entry, from start: Int, in heap: UnsafeMutableBufferPointer<Entry>
  ) {
    var index = start
    while 4 * index + 1 < heap.count {
      var least = 4 * index + 1
      var child = least + 1
      let end = min(least + 4, heap.count)
      while child < end {
        least &+= (child &- least) & (heap[child].precedes(heap[least]) ? -1 : 0)
        child += 1
      }
      guard heap[least].precedes(entry) else { break }
      heap[index] = heap[least]
      index = least
    }
    heap[index] = entry
  }
}
