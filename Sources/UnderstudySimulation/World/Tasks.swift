import CUnderstudySimulation
import Foundation

/// Turns what the runtime tells of a simulation's tasks into jobs.
///
/// Sendable because the scheduler's lock guards the variables.
final class Tasks: @unchecked Sendable {
  private let scheduler: Scheduler
  private var live: [Int: SimulatedTask] = [:]
  private var strangers: [UnsafeMutableRawPointer: SimulatedTask] = [:]

  init(_ scheduler: Scheduler) { self.scheduler = scheduler }

  var count: Int { scheduler.locked { live.count } }

  /// Oldest first.
  var unfinished: [SimulatedTask] {
    scheduler.locked { live.values.sorted { $0.number < $1.number } }
  }

  /// Returns false if the runtime must start the task, as on a custom executor.
  func adopt(
    _ handle: UnsafeMutableRawPointer, running function: CodeAddress,
    ending: UnsafeMutableRawPointer?,
    on executor: Executor, isOursToStart: Bool, isDetached: Bool
  ) -> Bool {
    let parent = Member.current?.strand
    if scheduler.locked({ scheduler.hasEnded }) { us_cancel(handle) }
    return scheduler.change {
      let task = scheduler.makeStrand {
        SimulatedTask("task", of: scheduler, parent: parent, number: $0)
      }
      (task.handle, task.ending, task.function, task.home) = (handle, ending, function, executor)
      task.isDetached = isDetached
      us_set_owner(handle, task.pointer)
      live[task.number] = task
      guard isOursToStart, !executor.isCustom else {
        scheduler.expectAway(task)
        return false
      }
      queue(task, as: handle, isQueued: true)
      return true
    }
  }

  func willSwitch(
    _ task: SimulatedTask, from current: Executor, to executor: Executor, at place: CodeAddress
  ) -> us_hop {
    if executor.id == 0, SleepHops.contain(place) { return task.home.isCustom ? .direct : .skipped }
    let (carrier, name) = (Carrier.onThisThread, task.placeCount == 0 ? Task.currentName : nil)
    return scheduler.locked {
      task.pass(place)
      if let name { task.name = name }
      if carrier?.scheduler !== scheduler {
        scheduler.noteOutside("a task ran on an executor outside the simulation")
      }
      guard executor.id != Gate.executor.id else {
        task.isYielding = true
        return .direct
      }
      // A job has its actor's lane from its start, but enters the actor only here.
      let hasLane =
        carrier?.job?.strand === task && executor.id == task.home.id && !executor.isCustom
      scheduler.noteInLog(task, entering: executor, withinStep: hasLane)
      guard !hasLane, current.id != executor.id || carrier?.job?.strand === task && executor.id == 0
      else { return .direct }
      task.move(from: current, to: executor)
      return .gated
    }
  }

  /// The task has reached the gate, or has been woken. It goes on where it was: a task of the main
  /// actor wakes there, since the standard library's own switches cannot be seen.
  func didBecomeReady(
    _ task: SimulatedTask, as entry: UnsafeMutableRawPointer, isForMain: Bool = false
  ) {
    let isFromOutside = Carrier.onThisThread?.scheduler !== scheduler
    scheduler.change {
      guard !us_this_thread().pointee.drops_task else {
        task.handle = nil
        return
      }
      if isFromOutside { scheduler.noteOutside("a task was woken by another thread") }
      if task.isYielding { scheduler.noteYield() }
      if isForMain { task.home = .main }
      queue(task, as: entry, isQueued: task.keepsItsPlace || isForMain)
      (task.isYielding, task.keepsItsPlace) = (false, false)
    }
  }

  /// Takes a task from before the simulation along, until it next waits.
  func didWakeStranger(_ handle: UnsafeMutableRawPointer, isForMain: Bool) -> Bool {
    let parent = Member.current?.strand
    return scheduler.change {
      guard !scheduler.hasEnded else { return false }
      let task =
        strangers[handle]
        ?? scheduler.makeStrand { SimulatedTask("task", of: scheduler, parent: parent, number: $0) }
      (strangers[handle], task.handle, task.home) = (task, handle, isForMain ? .main : .pool)
      scheduler.noteOutside("it woke a task that began before it")
      queue(task, as: handle, isQueued: isForMain)
      return true
    }
  }

  private func queue(_ task: SimulatedTask, as entry: UnsafeMutableRawPointer, isQueued: Bool) {
    task.entries.append(entry)
    guard task.entries.count == 1 else { return }
    let job = Job(.task(task), of: task)
    (job.path, job.priority) = (
      scheduler.path(to: task.home), Int(us_priority_of(us_task_of(entry)))
    )
    if task.isStranger {
      job.fallback = { [isOnMain = job.isOnMain] in us_run_for_real(entry, isOnMain) }
    }
    scheduler.add(job, isQueued: isQueued)
  }

  func run(_ task: SimulatedTask, isOnMain: Bool) {
    let (handle, entries, isDetached) = scheduler.locked {
      defer { (task.entries, task.isDetached) = ([], false) }
      return (task.handle, task.entries, task.isDetached)
    }
    // The thread has the values by which an `#expect` finds its test.
    if isDetached { us_copy_task_locals(handle) }
    let thread = us_this_thread()
    let before = (thread.pointee.stranger, thread.pointee.strangers_owner)
    if task.isStranger {
      (thread.pointee.stranger, thread.pointee.strangers_owner) = (handle, task.pointer)
    }
    defer { (thread.pointee.stranger, thread.pointee.strangers_owner) = before }
    for entry in entries where !us_run(handle, entry, (isOnMain ? Executor.main : .pool).raw) {
      thread.pointee.stranger = nil
      us_run_for_real(entry, isOnMain)
    }
  }

  /// Returns the runtime's function that completes the task, or nil if that must not happen here.
  func willEnd(_ task: SimulatedTask) -> UnsafeMutableRawPointer? {
    let carrier = Carrier.onThisThread
    return scheduler.locked {
      guard carrier?.scheduler === scheduler || scheduler.isClosed else {
        task.home = .pool
        return nil
      }
      // What its captures do as they are released belongs to the thread's job.
      us_set_owner(task.handle, nil)
      (task.handle, live[task.number]) = (nil, nil)
      return task.ending
    }
  }

  func cancelAll() {
    // A task cannot end while another job has the turn, and one that is away ends only at the gate.
    for task in unfinished {
      if let handle = scheduler.locked({ task.handle }) { us_cancel(handle) }
    }
  }

  /// A task that may still be woken keeps its `SimulatedTask`, and so its world, for good.
  func forgetAll() {
    _ = scheduler.locked {
      defer { (live, strangers) = ([:], [:]) }
      for task in live.values {
        if task.entries.isEmpty {
          Unmanaged.passRetained(task).takeUnretainedValue().places = []
        } else {
          us_set_owner(task.handle, nil)
        }
      }
      return (live, strangers)
    }
  }
}

/// The places at which `Task.sleep` changes to the global pool, only to wait there.
///
/// A task of the main actor would change threads twice for each sleep. They are found by sleeping.
enum SleepHops {
  @TaskLocal static var areBeingFound = false

  private static let state = Locked((places: Set<CodeAddress>(), isOpen: true))

  static func contain(_ place: CodeAddress) -> Bool {
    let (isKnown, isOpen) = state.withLock { ($0.places.contains(place), $0.isOpen) }
    if isOpen, areBeingFound { state.withLock { _ = $0.places.insert(place) } }
    return isKnown
  }

  static func close() { state.withLock { $0.isOpen = false } }
}

/// The executor at which a task stops, to be handed to its scheduler.
actor Gate {
  private final class Barrier: SerialExecutor {
    func enqueue(_ job: UnownedJob) {
      let entry = unsafeBitCast(job, to: UnsafeMutableRawPointer.self)
      guard let task = us_task_of(entry).flatMap(us_owner_of).map(Member.at) as? SimulatedTask
      else { return }
      task.world?.tasks.didBecomeReady(task, as: entry)
    }

    func asUnownedSerialExecutor() -> UnownedSerialExecutor { .init(ordinary: self) }
  }

  static let shared = Gate()
  static let executor = Executor(barrier.asUnownedSerialExecutor())
  private static let barrier = Barrier()

  nonisolated var unownedExecutor: UnownedSerialExecutor { Self.barrier.asUnownedSerialExecutor() }

  /// Lets the other ready jobs run first. Only a simulated task may call it.
  @inline(never) func yield() { _ = us_member() }
}

extension Task<Never, Never> {
  fileprivate static var currentName: String? {
    #if compiler(>=6.2)
      if #available(iOS 26, macOS 26, tvOS 26, watchOS 26, visionOS 26, *) { return name }
    #endif
    return nil
  }
}
