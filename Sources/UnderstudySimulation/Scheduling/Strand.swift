import CUnderstudySimulation

/// What the C code finds when it asks which simulation its caller is in.
///
/// Sendable, as are its subclasses, because the scheduler's lock guards their variables.
class Member: @unchecked Sendable {
  let scheduler: Scheduler
  /// It lives for as long as any of its work does. Nil only for a turn that finds nothing to do.
  let world: World?

  init(of scheduler: Scheduler) { (self.scheduler, world) = (scheduler, scheduler.world) }

  static var current: Member? { us_member().map(at) }

  static func at(_ pointer: UnsafeMutableRawPointer?) -> Member {
    // The C code calls back only with a member.
    unsafeBitCast(pointer, to: Unmanaged<Member>.self).takeUnretainedValue()
  }

  var pointer: UnsafeMutableRawPointer { Unmanaged.passUnretained(self).toOpaque() }

  /// The task or block that is running.
  var strand: Strand? { nil }
}

/// One line of work: a task, or a dispatch block.
class Strand: Member, @unchecked Sendable {
  /// Says which child of which parent it is, so the order of tasks does not change it.
  let id: UInt64
  /// What reports call it. It counts up in the order of starting.
  let number: Int
  /// A task's name, if it has one, or a block's queue.
  var name: String?
  var steps = 0
  var priority: Double?
  private var children: UInt64 = 0

  /// Call it with the scheduler's lock held.
  init(of scheduler: Scheduler, parent: Strand?, number: Int) {
    parent?.children += 1
    var mixer = SeededGenerator(seed: (parent?.id ?? 0) &* 31 &+ (parent?.children ?? 0))
    id = mixer.next() | 1
    self.number = number
    super.init(of: scheduler)
  }

  override var strand: Strand? { self }

  var title: String { "block \(number)" }
}

final class SimulatedTask: Strand, @unchecked Sendable {
  /// The runtime's own task. Nil before it is made, and once it has ended.
  var handle: UnsafeMutableRawPointer?
  var function = CodeAddress(nil)
  /// The executor that it was last on, or is on its way to.
  var home = Executor.pool
  /// The last places at which it switched, the newest last.
  var places: [CodeAddress] = []
  /// Whether it was started on `home`, and has not got there yet.
  var isStarting = false
  var isYielding = false
  var isReady = false
  /// The tasks of its `async let`s, by address. Nothing tells when those end.
  var asyncLets: [UnsafeMutableRawPointer: SimulatedTask] = [:]
  var isAsyncLet = false

  override var title: String { "task \(number)" }

  /// Whether it is running, or queued somewhere other than with the scheduler.
  var isAway: Bool {
    guard let handle, !isReady, us_owner_of(handle) == pointer else { return false }
    return us_is_active(handle)
  }
}

/// Stands in for the captures of a task's closure, which the runtime releases when the task ends.
final class TaskClosure {
  let task: SimulatedTask
  let closure: us_closure

  init(_ closure: us_closure, of task: SimulatedTask) {
    self.closure = closure
    self.task = task
  }

  deinit {
    closure.captures.map { Unmanaged<AnyObject>.fromOpaque($0).release() }
    task.scheduler.didFinish(task)
  }
}
