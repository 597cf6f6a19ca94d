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
  /// The runtime's own task, and its function that completes that.
  struct Runtime {
    let handle: UnsafeMutableRawPointer?
    let ending: UnsafeMutableRawPointer?
  }

  /// Nil once the task has ended.
  var runtime: Runtime?
  var function = CodeAddress(nil)
  /// The executor that it was last on, or is on its way to.
  var home = Executor.pool
  /// The places at which it could have switched, the newest last. Only its own thread adds to them.
  private(set) var places: [CodeAddress] = []
  /// How many it has passed, of which only the last are kept.
  private(set) var placeCount = 0
  /// Whether it was started on `home`, and has not got there yet.
  var isStarting = true
  var isYielding = false
  var isReady = false

  override var title: String { "task \(number)" }

  func pass(_ place: CodeAddress) {
    if places.count == (scheduler.isExplored ? 4096 : 64) { places.removeFirst(places.count / 2) }
    places.append(place)
    placeCount += 1
  }

  /// Whether it is running, or queued somewhere other than with the scheduler.
  var isAway: Bool { !isReady && runtime.map { us_is_active($0.handle) } == true }

  var isRunning: Bool { runtime.map { us_is_running($0.handle) } == true }
}
