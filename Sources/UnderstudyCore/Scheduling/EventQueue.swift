/// The pending events of a timeline, in the order in which they will fire.
///
/// Times are compared in whole nanoseconds ("ticks"), so that 1 s and 0.1 s reach 1.1 s whatever
/// floating point makes of them. A cancelled event keeps its slot until the heap lets go of it.
struct EventQueue {
  struct Ticket {
    let slot: UInt32
    let serial: UInt64
  }

  /// The tick of an event that is too far off ever to fire.
  static let never = Int64.max

  private var slots: [Event] = []
  private var freeSlots: [UInt32] = []
  private var heap = DueHeap()
  private var racing = RacingItems<UInt32>()
  /// Never read. It keeps the compiler from dropping the reads that warm the cache.
  private var warmth: UInt64 = 0
  private var nextOrder: UInt32 = 0
  private(set) var nextSerial: UInt64 = 0
  private(set) var count = 0

  mutating func add(_ event: consuming Event, due: Duration, raceKey: String?) -> Ticket {
    event.due = due
    event.serial = nextSerial
    let slot: UInt32
    if let free = freeSlots.popLast() {
      slot = free
      slots[Int(slot)] = event
    } else {
      slot = UInt32(slots.count)
      slots.append(event)
    }
    if let raceKey { racing.add(slot, key: raceKey) } else { enqueue(slot) }
    defer { nextSerial += 1 }
    count += 1
    return Ticket(slot: slot, serial: nextSerial)
  }

  /// Returns the cancelled action, so that the caller can release it outside its lock.
  mutating func cancel(_ ticket: Ticket) -> (() -> Void)? {
    let index = Int(ticket.slot)
    guard slots[index].serial == ticket.serial, let action = slots[index].action else { return nil }
    slots[index].action = nil
    count -= 1
    if heap.count > 2 * count + 64 { dropCancelledEntries() }
    return action
  }

  /// Gives the events that raced each other their place in the order.
  mutating func endStep() {
    guard !racing.isEmpty else { return }
    for slot in racing.takeSorted() { enqueue(slot) }
  }

  /// When the next event is due.
  mutating func nextTick() -> Int64? {
    while let entry = heap.first {
      if slots[Int(entry.slot)].action != nil { return entry.tick }
      freeSlots.append(entry.slot)
      removeFirstEntry()
    }
    return nil
  }

  /// Takes the next event. Of several due together, `choices` may take another than the first.
  mutating func take(choices: Choices?) -> Event? {
    guard nextTick() != nil, var entry = heap.first else { return nil }
    removeFirstEntry()
    if let choices, nextTick() == entry.tick { entry = chooseTie(with: entry, choices) }
    let event = slots[Int(entry.slot)]
    slots[Int(entry.slot)].action = nil
    freeSlots.append(entry.slot)
    count -= 1
    return event
  }

  var hasWaiters: Bool { slots.contains(where: Self.isAwaited) }

  /// Takes the events that tasks wait for, in the order of scheduling.
  mutating func takeWaiters() -> [Event] {
    let waiters = slots.enumerated().filter { Self.isAwaited($1) }
    for (slot, event) in waiters { _ = cancel(Ticket(slot: UInt32(slot), serial: event.serial)) }
    return waiters.map(\.element).sorted { $0.serial < $1.serial }
  }

  private static func isAwaited(_ event: Event) -> Bool {
    event.action != nil && event.options.contains(.releasesWaiter)
  }

  /// The first events that are pending, in firing order.
  func upcoming(_ limit: Int) -> [Event] {
    var copy = self
    copy.endStep()
    return (0..<min(limit, count)).compactMap { _ in copy.take(choices: nil) }
  }

  private mutating func chooseTie(with first: DueHeap.Entry, _ choices: Choices) -> DueHeap.Entry {
    var ties = [first]
    // Looking at a few keeps a large tie linear. Later ones move up as these fire.
    while ties.count < 8, nextTick() == first.tick, let entry = heap.first {
      ties.append(entry)
      removeFirstEntry()
    }
    var orderedKinds: Set<EventKind> = []
    let candidates = ties.filter { entry in
      let event = slots[Int(entry.slot)]
      return !event.options.contains(.inOrder) || orderedKinds.insert(event.kind).inserted
    }
    let chosen = candidates[choices.first(among: candidates.map { slots[Int($0.slot)].label })]
    for entry in ties where entry.slot != chosen.slot { heap.insert(entry) }
    return chosen
  }

  private mutating func removeFirstEntry() {
    heap.removeFirst()
    // Slots lie all over memory. Reading a batch together lets their cache misses overlap.
    guard let batch = heap.nextBatch else { return }
    var sum: UInt64 = 0
    for entry in batch {
      let slot = Int(entry.slot)
      sum &+= UInt64(slots[slot].line) &+ (slots[slot].action == nil ? 0 : 1)
    }
    warmth = sum
  }

  private mutating func enqueue(_ slot: UInt32) {
    heap.insert(.init(tick: slots[Int(slot)].due.nanoseconds, order: nextOrder, slot: slot))
    nextOrder &+= 1
  }

  private mutating func dropCancelledEntries() {
    var freed: [UInt32] = []
    heap.removeAll { [slots] entry in
      guard slots[Int(entry.slot)].action == nil else { return false }
      freed.append(entry.slot)
      return true
    }
    freeSlots += freed
  }
}
