/// The steps of an explored run, from which its report draws a lane for each task.
struct StepLog: Sendable {
  struct Step: Sendable {
    let strand: Strand
    /// What the plain order would have run, if this step is a switch.
    let overtaken: Strand?
    var actor: Any.Type?
    /// How many places its task had passed before it.
    let placeCount: Int
    /// Where it had blocked or switched, if it goes on from there.
    let callers: [CodeAddress]

    var isSwitch: Bool { overtaken != nil }
  }

  private(set) var steps: [Step] = []
  /// The actor that each task was last seen to enter.
  private var actors: [Int: Any.Type] = [:]

  mutating func add(_ job: Job, before overtaken: Strand?) {
    if steps.count == 20_000 { steps.removeFirst(10_000) }
    let task = job.strand as? SimulatedTask
    steps.append(
      Step(
        strand: job.strand, overtaken: overtaken,
        actor: job.isOnMain ? MainActor.self : actors[job.strand.number],
        placeCount: task?.placeCount ?? 0, callers: job.waiter?.callers ?? []))
  }

  mutating func note(_ task: SimulatedTask, entering executor: Executor, withinStep: Bool) {
    actors[task.number] = executor.type
    if withinStep, steps.last?.strand === task { steps[steps.count - 1].actor = executor.type }
  }

  /// For each step, the place at which its task had stopped, and the first ones that it then passed.
  var places: [[CodeAddress]] {
    var ends: [Int: Int] = [:]
    return steps.reversed().map { step in
      guard let task = step.strand as? SimulatedTask else { return step.callers }
      let dropped = task.placeCount - task.places.count
      let end = ends.updateValue(step.placeCount, forKey: task.number) ?? task.placeCount + 1
      let start = max(step.placeCount - 1 - dropped, 0)
      let range = start..<max(end - 1 - dropped, start)
      return step.callers + Array(task.places[range.clamped(to: task.places.indices)].prefix(24))
    }.reversed()
  }
}
