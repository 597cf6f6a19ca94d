/// The steps of an explored run, from which its report draws a lane for each task.
///
/// Sendable because the scheduler's turn guards it, and nothing is added once a report has it.
final class StepLog: @unchecked Sendable {
  struct Step: Sendable {
    let strand: Strand
    /// What the plain order would have run, if this step is a switch.
    let overtaken: Strand?
    var actor: Any.Type?
    /// How many places its task had passed before it.
    let placeCount: Int
    /// Where it had blocked or switched, if it goes on from there.
    let callers: CallStack?
    /// Where it was submitted, if it is the first step of a block.
    let submitter: CallStack?
    /// The virtual time, in nanoseconds.
    let time: Int64
    /// How many lines the transcript had before it.
    let eventCount: Int

    var isSwitch: Bool { overtaken != nil }
  }

  /// A longer run keeps only its later steps.
  private static let capacity = 20_000

  /// Tells the time of each step, and which events came before it.
  var agenda: Agenda?
  private(set) var steps: [Step] = []
  /// The tasks that have run, by number.
  private(set) var tasks: [Int: SimulatedTask] = [:]
  /// The actor that each task was last seen to enter.
  private var actors: [Int: Any.Type] = [:]

  func add(_ job: Job, before overtaken: Strand?) {
    if steps.count == Self.capacity { steps.removeFirst(Self.capacity / 2) }
    guard job.strand.number > 0 else { return }
    if case .task(let task) = job.work { tasks[task.number] = task }
    steps.append(
      Step(
        strand: job.strand, overtaken: overtaken,
        actor: job.isOnMain ? MainActor.self : actors[job.strand.number],
        placeCount: job.strand.trail?.count ?? 0, callers: job.blocked?.callers,
        submitter: job.blocked == nil ? job.callers : nil, time: agenda?.elapsedNanoseconds ?? 0,
        eventCount: agenda?.lineCount ?? 0))
  }

  func note(_ task: SimulatedTask, entering executor: Executor, withinStep: Bool) {
    actors[task.number] = executor.type
    if withinStep, steps.last?.strand === task.line { steps[steps.count - 1].actor = executor.type }
  }

  /// For each step, the place at which its task had stopped, and the first ones that it then passed.
  var places: [[CodeAddress]] {
    var ends: [Int: Int] = [:]
    return steps.reversed().map { step in
      let callers = (step.callers ?? step.submitter)?.addresses ?? []
      guard let trail = step.strand.trail else { return callers }
      let dropped = trail.count - trail.places.count
      let end = ends.updateValue(step.placeCount, forKey: step.strand.number) ?? trail.count + 1
      let start = max(step.placeCount - 1 - dropped, 0)
      let range = start..<max(end - 1 - dropped, start)
      let passed = trail.places[range.clamped(to: trail.places.indices)].prefix(24)
      return callers + (step.placeCount == 0 ? trail.firstPlaces : Array(passed))
    }.reversed()
  }
}
