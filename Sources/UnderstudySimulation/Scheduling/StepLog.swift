/// The steps of an explored run, from which its report draws a lane for each task.
struct StepLog: Sendable {
  struct Step: Sendable {
    let strand: Strand
    let isSwitch: Bool
    let actor: Any.Type?
    /// Where it went on, and then where it stopped.
    var places: [CodeAddress]
  }

  private(set) var steps: [Step] = []
  /// The actor that each task was last seen to enter.
  private var actors: [Int: Any.Type] = [:]

  mutating func add(_ job: Job, isSwitch: Bool) {
    if steps.count == 20_000 { steps.removeFirst(10_000) }
    let task = job.strand as? SimulatedTask
    steps.append(
      Step(
        strand: job.strand, isSwitch: isSwitch,
        actor: job.isOnMain ? MainActor.self : actors[job.strand.number],
        places: task.map { [$0.places.last ?? $0.function] } ?? []))
  }

  mutating func note(_ place: CodeAddress, on executor: Executor, of task: SimulatedTask) {
    actors[task.number] = executor.type
    // A task's first step enters its actor without stopping.
    guard task.isStarting, executor.id == task.home.id, steps.last?.strand === task,
      let first = steps.popLast()
    else { return }
    steps.append(
      Step(strand: task, isSwitch: first.isSwitch, actor: executor.type, places: [place]))
  }
}

/// What is known of a task, copied out of the scheduler's lock.
struct TaskSummary {
  let title: String
  let name: String?
  let places: [CodeAddress]

  init(_ task: SimulatedTask) {
    (title, name, places) = (task.title, task.name, [task.function] + task.places)
  }

  /// Each task with the last place in the user's code at which it was seen.
  static func lines(_ tasks: [TaskSummary]) -> [String] {
    let known = CodeAddress.describe(Set(tasks.prefix(10).flatMap(\.places)))
    return tasks.map { task in
      let place = task.places.compactMap { known[$0] }.last(where: \.isUsers)
      return task.title + (task.name.map { " \"\($0)\"" } ?? "")
        + (place.map { ", last seen in \($0.text)" } ?? "")
    }
  }
}
