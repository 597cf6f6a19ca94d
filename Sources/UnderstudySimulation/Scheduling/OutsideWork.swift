/// What a simulation knows of work that it does not run itself. Use it with the scheduler's lock held.
struct OutsideWork {
  /// How the run has depended on real threads, for the report of one that does not repeat.
  private(set) var notes: Set<String> = []
  /// The real I/O and child processes that hold time still, by name.
  private(set) var realWork: [Int: String] = [:]
  private var realWorkCount = 0
  /// Tasks that have been queued on an executor that is not the simulation's. A later wake-up may
  /// take them there unseen.
  private var visitors: [Int: SimulatedTask] = [:]
  /// The scheduler's progress when every thread of the process was found asleep.
  var quietAt: Int?

  mutating func note(_ text: String) { notes.insert(text) }

  mutating func begin(_ name: String) -> Int {
    realWorkCount += 1
    realWork[realWorkCount] = name
    note("it waited for \(name)")
    return realWorkCount
  }

  mutating func end(_ id: Int) { realWork[id] = nil }

  mutating func expect(_ task: SimulatedTask) { visitors[task.number] = task }

  /// The tasks that are running or queued elsewhere, as behind another test in a shared actor.
  mutating func tasksAway() -> [SimulatedTask] {
    guard !visitors.isEmpty else { return [] }
    visitors = visitors.filter { $1.handle != nil }
    // Twice, because one that is looked at late may just have woken one that was looked at early.
    return (0..<2).flatMap { _ in visitors.values.filter(\.isAway) }
  }
}
