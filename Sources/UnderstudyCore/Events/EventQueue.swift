/// The pending events of a timeline, in the order in which they will fire.
///
/// Times are compared in whole nanoseconds ("ticks"), so that 1 s and 0.1 s reach 1.1 s whatever
/// floating point makes of them. A cancelled event keeps its slot until the heap lets go of it.
struct EventQueue {
  struct Ticket {
    let slot: Int
    let serial: Int
    let rank: Int
  }

  /// The tick of an event that is too far off ever to fire.
  static let never = Int64.max

  private var slots: [Event] = []
  private var freeSlots: [Int] = []
  private var heap = DueHeap()
  /// By slot, for the events whose cancellation nothing announces. Each is asked when it is due.
  private var cancellationChecks: [Int: @Sendable () -> Bool] = [:]

  private(set) var nextSerial = 0
  private(set) var count = 0

  /// An event that races is counted and can be cancelled, but cannot fire until it is given its `rank`.
  mutating func add(
    _ event: consuming Event, order: TieOrder, isCancelled: (@Sendable () -> Bool)?
  ) -> Ticket {
    event.serial = takeSerial()
    let (serial, slot) = (event.serial, freeSlots.popLast() ?? slots.count)
    if slot < slots.count { slots[slot] = event } else { slots.append(event) }
    if let isCancelled { cancellationChecks[slot] = isCancelled }
    var rank = serial
    if case .inherited(let earlier) = order { rank = earlier }
    if case .racing = order {} else { enqueue(slot, rank) }
    count += 1
    return Ticket(slot: slot, serial: serial, rank: rank)
  }

  /// Returns the event's closures, so that the caller can release them outside its lock.
  mutating func cancel(_ ticket: Ticket) -> Any? {
    slots[ticket.slot].serial == ticket.serial ? cancel(slot: ticket.slot) : nil
  }

  /// Cancels the events whose checks say so, and returns their closures.
  mutating func removeCancelled() -> [Any] {
    cancellationChecks.filter { $0.value() }.keys.sorted().compactMap { cancel(slot: $0) }
  }

  /// Puts an event that raced behind all that are due with it.
  mutating func rank(_ ticket: Ticket) { enqueue(ticket.slot, takeSerial()) }

  /// Moves the events that follow the date, which has jumped ahead by this much.
  mutating func followDate(jumpingBy jump: Duration) {
    var moved: [DueHeap.Entry] = []
    heap.removeAll { [slots] entry in
      let follows = slots[entry.slot].options.has(.followsDate)
      if follows { moved.append(entry) }
      return follows
    }
    for entry in moved {
      slots[entry.slot].due -= jump
      // The bound keeps the delay of an event that is long overdue from overflowing.
      let tick = max(slots[entry.slot].due.nanoseconds, -1 << 60)
      heap.insert(.init(tick: tick, rank: entry.rank, slot: entry.slot))
    }
  }

  /// When the last is due of the events that were scheduled before `serial` and can fire.
  func lastDue(ofEventsBefore serial: Int) -> Duration? {
    slots.filter { $0.action != nil && $0.serial < serial && $0.due.nanoseconds != Self.never }
      .map(\.due).max()
  }

  /// When the next event is due.
  mutating func nextTick() -> Int64? {
    while let entry = heap.first {
      if slots[entry.slot].action != nil { return entry.tick }
      freeSlots.append(entry.slot)
      heap.removeFirst()
    }
    return nil
  }

  /// Takes the next event. Of several due together, `choices` may take another than the first.
  mutating func take(choices: Choices?) -> (event: Event, isCancelled: Bool)? {
    guard nextTick() != nil, var entry = heap.first else { return nil }
    heap.removeFirst()
    if let choices, nextTick() == entry.tick { entry = chooseTie(with: entry, choices) }
    let event = slots[entry.slot]
    slots[entry.slot].action = nil
    freeSlots.append(entry.slot)
    count -= 1
    guard !cancellationChecks.isEmpty else { return (event, false) }
    return (event, cancellationChecks.removeValue(forKey: entry.slot)?() == true)
  }

  /// Takes the first events that are pending, in firing order.
  mutating func take(first limit: Int) -> [Event] {
    (0..<min(limit, count)).compactMap { _ in take(choices: nil)?.event }
  }

  private mutating func cancel(slot: Int) -> Any? {
    guard let action = slots[slot].action else { return nil }
    slots[slot].action = nil
    count -= 1
    if heap.count > 2 * count + 64 { dropCancelledEntries() }
    return (action, cancellationChecks.isEmpty ? nil : cancellationChecks.removeValue(forKey: slot))
  }

  private mutating func chooseTie(with first: DueHeap.Entry, _ choices: Choices) -> DueHeap.Entry {
    var ties = [first]
    // Looking at a few keeps a large tie linear. Later ones move up as these fire.
    while ties.count < 8, nextTick() == first.tick, let entry = heap.first {
      ties.append(entry)
      heap.removeFirst()
    }
    var orderedKinds: Set<EventKind> = []
    let candidates = ties.filter { entry in
      let event = slots[entry.slot]
      return !event.options.contains(.inOrder) || orderedKinds.insert(event.kind).inserted
    }
    let chosen = candidates[choices.first(among: candidates.map { slots[$0.slot].label.text })]
    for entry in ties where entry.slot != chosen.slot { heap.insert(entry) }
    return chosen
  }

  private mutating func takeSerial() -> Int {
    defer { nextSerial += 1 }
    return nextSerial
  }

  private mutating func enqueue(_ slot: Int, _ rank: Int) {
    heap.insert(.init(tick: slots[slot].due.nanoseconds, rank: rank, slot: slot))
  }

  private mutating func dropCancelledEntries() {
    var freed: [Int] = []
    heap.removeAll { [slots] entry in
      if slots[entry.slot].action == nil { freed.append(entry.slot) }
      return slots[entry.slot].action == nil
    }
    freeSlots += freed
  }
}
