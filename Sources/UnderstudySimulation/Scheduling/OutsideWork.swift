/// What a simulation knows of work that it does not run itself.
struct OutsideWork {
  /// How the run has depended on real threads, for the report of one that does not repeat.
  private(set) var notes: Set<String> = []
  /// Tasks that have been queued on an executor that is not the simulation's. A later wake-up may
  /// take them there unseen.
  private var visitors: [Int: SimulatedTask] = [:]
  /// The job count at which the whole process was found quiet, and at which that is being asked.
  var quietAt: Int?
  var question: (jobCount: Int, since: Duration, withdraw: @Sendable () -> Void)?
  var hasUsedMainThread = false
  /// Operations that have been added to a queue, which has not started them yet.
  var waitingOperations = 0

  mutating func note(_ text: String) { notes.insert(text) }

  mutating func forgetQuiet() {
    question?.withdraw()
    (question, quietAt) = (nil, nil)
  }

  mutating func expect(_ task: SimulatedTask) { visitors[task.number] = task }

  /// Looks where a task is after its job.
  mutating func watch(_ task: SimulatedTask) {
    if task.home.isMain { hasUsedMainThread = true }
    if task.isAway { expect(task) }
  }

  var hasTaskRunning: Bool { visitors.values.contains { $0.isRunning } }

  /// Whether work is running or queued elsewhere, as behind another test in a shared actor.
  mutating func hasWorkAway() -> Bool {
    if waitingOperations > 0, Operations.isAnyUnderWay { return true }
    guard !visitors.isEmpty else { return false }
    visitors = visitors.filter { $1.runtime != nil }
    // Twice, because one that is looked at late may just have woken one that was looked at early.
    return (0..<2).contains { _ in visitors.values.contains { $0.isAway } }
  }
}
