import CUnderstudySimulation

/// What the C code finds when it asks which simulation its caller is in: a task, or else a thread.
///
/// Sendable, as are its subclasses, because the scheduler's turn guards their variables.
class SimulationContext: @unchecked Sendable {
  let scheduler: Scheduler
  /// The simulation, which lives for as long as any of its work does.
  let owner: (any SchedulerOwner)?

  init(of scheduler: Scheduler) { (self.scheduler, owner) = (scheduler, scheduler.owner) }

  static var current: SimulationContext? {
    guard let pointer = us_context() else { return nil }
    return Unmanaged<SimulationContext>.fromOpaque(pointer).takeUnretainedValue()
  }

  var pointer: UnsafeMutableRawPointer { Unmanaged.passUnretained(self).toOpaque() }

  /// The line of work that is running.
  var strand: Strand? { nil }

  /// Itself, if it is a task. A cast would cost more.
  var asTask: SimulatedTask? { nil }
}
