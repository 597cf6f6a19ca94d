import CUnderstudySimulation

/// One of the runtime's tasks, as a simulation sees it.
final class SimulatedTask: SimulationContext, @unchecked Sendable {
  /// How many nested calls between actors are remembered.
  private static let callDepth = 16

  let line: Strand
  /// The runtime's own task. Nil once that has ended.
  var handle: UnsafeMutableRawPointer?
  /// The runtime's function that completes it. Nil for an external task, which is part of the
  /// simulation only while that is what wakes it.
  let ending: UnsafeMutableRawPointer?
  /// What the runtime has handed over to run it with: the task itself, or a job that stands for it.
  var entry: UnsafeMutableRawPointer?
  /// More such jobs, which the runtime makes when it raises the task's priority.
  var laterEntries: [UnsafeMutableRawPointer]?
  /// The executor that it was last on, or is on its way to.
  var home = Executor.pool
  /// Whether it has yet to be given the test's task-local values.
  var needsTestContext = false
  /// Whether it is blocking a thread of the simulation.
  var isBlocked = false
  /// Whether it was still suspended when its simulation ended.
  var isLeftover = false

  // What it was doing when it last went to the gate.
  var isYielding = false
  /// Whether it holds its actor until it is in the next one's queue.
  var keepsItsPlace = false
  /// Whether it must go on to its preferred executor.
  var prefersAnExecutor = false

  /// The actors that it has called others from, and will return to.
  private var callers: [Int] = []

  init(
    _ handle: UnsafeMutableRawPointer, running function: CodeAddress,
    ending: UnsafeMutableRawPointer?,
    parent: Strand?, of scheduler: Scheduler
  ) {
    let trail = TaskTrail(from: function, isExplored: scheduler.isExplored)
    (line, self.handle, self.ending) = (
      Strand("task", parent: parent, trail: trail), handle, ending
    )
    super.init(of: scheduler)
  }

  static func at(_ owner: UnsafeMutableRawPointer?) -> SimulatedTask? {
    guard let owner else { return nil }
    return Unmanaged<SimulationContext>.fromOpaque(owner).takeUnretainedValue().asTask
  }

  override var strand: Strand? { line }
  override var asTask: SimulatedTask? { self }

  var number: Int { line.number }
  var isExternal: Bool { ending == nil }

  /// An actor releases a task only when the next actor has it in its queue, so calls arrive in their
  /// order. The order in which they return depends on the priorities that their tasks happen to have.
  func move(from current: Executor, to next: Executor) {
    let isReturn = callers.last == next.id
    if isReturn {
      callers.removeLast()
    } else {
      if callers.count == Self.callDepth { callers.removeFirst() }
      callers.append(current.id)
    }
    (home, keepsItsPlace) = (next, current.id != 0 && (!isReturn || next.isMain || current.isMain))
  }

  /// Whether it is running, or queued somewhere other than with the scheduler.
  var isAway: Bool {
    guard entry == nil, let status else { return false }
    return status.isRunning || status.isQueued
  }

  var status: TaskStatus? {
    guard !isExternal, let handle else { return nil }
    return TaskStatus(handle)
  }
}
