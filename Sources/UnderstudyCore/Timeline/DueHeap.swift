/// A min-heap of due times, with ties in order of insertion.
///
/// Each node has four children, which fill one cache line and halve the depth.
struct DueHeap {
  struct Entry {
    let tick: Int64
    let order: UInt32
    let slot: UInt32

    func precedes(_ other: Entry) -> Bool {
      // The signed difference stays right when `order` wraps around.
      tick != other.tick ? tick < other.tick : Int32(bitPattern: order &- other.order) < 0
    }
  }

  private(set) var entries: [Entry] = []

  var first: Entry? { entries.first }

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
    guard let last = entries.popLast(), !entries.isEmpty else { return }
    entries.withUnsafeMutableBufferPointer { Self.sink(last, from: 0, in: $0) }
  }

  mutating func removeAll(where isRemoved: (Entry) -> Bool) {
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
        if heap[child].precedes(heap[least]) { least = child }
        child += 1
      }
      guard heap[least].precedes(entry) else { break }
      heap[index] = heap[least]
      index = least
    }
    heap[index] = entry
  }
}
