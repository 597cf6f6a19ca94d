/// One line of work: a task, a dispatch block, a thread or a synchronous test.
///
/// Sendable because the scheduler's turn guards its variables, save that only the thread which is
/// running it counts its children.
final class Strand: @unchecked Sendable {
  /// Says which child of which parent it is, so the order in which jobs run does not change it.
  let id: UInt64
  let noun: String
  /// What reports call it. It counts up in the order of starting.
  var number = 0
  /// A task's name, if it has one, or a block's queue.
  var name: String?
  /// For a task, the code that it has passed.
  let trail: TaskTrail?
  var steps = 0
  /// Its priority under one of the seeds' strategies.
  var priority: Double?
  /// The steps that it has taken in one stage of the simulation's ending.
  var budget = (stage: 0, steps: 0)
  /// How many waits with no time it has made in a row, and when the last of them ended.
  var emptyWaits = (count: 0, endedAt: Int64(0))
  /// Its next step, while that is among the ready ones.
  unowned(unsafe) var readyJob: Job?
  private var children: UInt64 = 0

  init(_ noun: String, parent: Strand?, trail: TaskTrail? = nil) {
    var seed: UInt64 = 0
    if let parent {
      parent.children += 1
      (seed, budget) = (parent.id &* 31 &+ parent.children, parent.budget)
    }
    var mixer = SeededGenerator(seed: seed)
    (id, self.noun, self.trail) = (mixer.next() | 1, noun, trail)
  }

  var title: String { "\(noun) \(number)" }
}

/// The places in the code at which a task could have switched, for reports.
final class TaskTrail {
  /// Where the task began.
  let function: CodeAddress
  /// The newest is last. Only the thread that is running the task adds to them.
  private(set) var places: [CodeAddress] = []
  /// How many places it has passed, of which only the last are kept.
  private(set) var count = 0
  private let capacity: Int

  /// An explored run draws its whole order. Any other only says where a task was last seen.
  init(from function: CodeAddress, isExplored: Bool) {
    (self.function, capacity) = (function, isExplored ? 4096 : 64)
  }

  func pass(_ place: CodeAddress) {
    if places.count == capacity { places.removeFirst(capacity / 2) }
    places.append(place)
    count += 1
  }

  /// Enough to find the user's code in which it began, behind any thunks.
  var firstPlaces: [CodeAddress] { [function] + places.prefix(4) }

  /// The places at which it was last seen, the newest first.
  var lastSeen: [CodeAddress] { places.suffix(64).reversed() + [function] }
}
