/// A min-heap of due times. Each node has four children, which halves the depth.
struct DueHeap {
  struct Entry {
    let tick: Int64
    /// Of entries that are due together, the lowest goes first.
    let rank: Int
    let slot: Int

    func precedes(_ other: Entry) -> Bool {
      tick == other.tick ? rank < other.rank : tick < other.tick
    }
  }

  private var entries: [Entry] = []

  var count: Int { entries.count }

  var first: Entry? { entries.isEmpty ? nil : entries[0] }

  mutating func insert(_ entry: Entry) {
    var index = entries.count
    entries.append(entry)
    while index > 0, entry.precedes(entries[(index - 1) / 4]) {
      entries[index] = entries[(index - 1) / 4]
      index = (index - 1) / 4
    }
    entries[index] = entry
  }

  mutating func removeFirst() {
    guard let last = entries.popLast(), !entries.isEmpty else { return }
    entries.withUnsafeMutableBufferPointer { heap in
      var index = 0
      while 4 * index + 1 < heap.count {
        var least = 4 * index + 1
        var child = least + 1
        while child <= 4 * index + 4, child < heap.count {
          if heap[child].precedes(heap[least]) { least = child }
          child += 1
        }
        guard heap[least].precedes(last) else { break }
        heap[index] = heap[least]
        index = least
      }
      heap[index] = last
    }
  }

  mutating func removeAll(where isRemoved: (Entry) -> Bool) {
    let kept = entries.filter { !isRemoved($0) }
    entries = []
    for entry in kept { insert(entry) }
  }
}
