import CUnderstudySimulation

/// What the C code finds when it asks which simulation its caller is in.
///
/// Sendable, as are its subclasses, because the scheduler's lock guards their variables.
class Member: @unchecked Sendable {
  let scheduler: Scheduler
  /// The simulation, which lives for as long as any of its work does.
  let owner: (any SchedulerOwner)?

  init(of scheduler: Scheduler) { (self.scheduler, owner) = (scheduler, scheduler.owner) }

  static var current: Member? { us_member().map(at) }

  static func at(_ pointer: UnsafeMutableRawPointer) -> Member {
    Unmanaged<Member>.fromOpaque(pointer).takeUnretainedValue()
  }

  var pointer: UnsafeMutableRawPointer { Unmanaged.passUnretained(self).toOpaque() }

  /// The line of work that is running.
  var strand: Strand? { nil }
}

/// One line of work: a task, a dispatch block, a thread or a synchronous test.
class Strand: Member, @unchecked Sendable {
  /// Says which child of which parent it is, so the order of tasks does not change it.
  let id: UInt64
  /// What reports call it. It counts up in the order of starting.
  let number: Int
  let noun: String
  /// A task's name, if it has one, or a block's queue.
  var name: String?
  var steps = 0
  var priority: Double?
  /// Its next step, while that is among the ready ones.
  weak var readyJob: Job?
  private var children: UInt64 = 0

  /// Call it with the scheduler's lock held.
  init(_ noun: String, of scheduler: Scheduler, parent: Strand?, number: Int) {
    parent?.children += 1
    var mixer = SeededGenerator(seed: (parent?.id ?? 0) &* 31 &+ (parent?.children ?? 0))
    (id, self.number, self.noun) = (mixer.next() | 1, number, noun)
    super.init(of: scheduler)
  }

  override var strand: Strand? { self }

  var title: String { "\(noun) \(number)" }
}

final class SimulatedTask: Strand, @unchecked Sendable {
  /// The runtime's own task. Nil once that has ended.
  var handle: UnsafeMutableRawPointer?
  /// The runtime's function that completes it. Nil for a stranger: a task from outside, which is
  /// part of the simulation only while that is what wakes it.
  var ending: UnsafeMutableRawPointer?
  /// What the runtime has handed over to run it with: the task, or jobs that stand for it.
  var entries: [UnsafeMutableRawPointer] = []
  var function = CodeAddress(nil)
  /// The executor that it was last on, or is on its way to.
  var home = Executor.pool
  /// The places at which it could have switched, the newest last. Only its own thread adds to them.
  var places: [CodeAddress] = []
  /// How many it has passed, of which only the last are kept.
  private(set) var placeCount = 0
  /// Whether it has yet to be given the test's task-local values.
  var isDetached = false
  var isYielding = false
  /// Whether nothing can overtake it on the way to its next actor.
  var keepsItsPlace = false
  /// The actors that it has called others from, and will come back to.
  private var callers: [Int] = []

  var isStranger: Bool { ending == nil }

  /// An actor lets go of a task only when the next has it in its queue, so calls arrive in their order.
  /// The order in which they come back is up to the priorities that their tasks happen to have.
  func move(from current: Executor, to next: Executor) {
    let isBack = callers.last == next.id
    if isBack { callers.removeLast() } else { callers = callers.suffix(15) + [current.id] }
    (home, keepsItsPlace) = (next, current.id != 0 && (!isBack || next.isMain || current.isMain))
  }

  func pass(_ place: CodeAddress) {
    if places.count == (scheduler.isExplored ? 4096 : 64) { places.removeFirst(places.count / 2) }
    places.append(place)
    placeCount += 1
  }

  /// Whether it is running, or queued somewhere other than with the scheduler.
  var isAway: Bool { entries.isEmpty && (status?.isRunning == true || status?.isQueued == true) }

  var status: TaskStatus? { isStranger ? nil : handle.map { TaskStatus($0) } }
}
