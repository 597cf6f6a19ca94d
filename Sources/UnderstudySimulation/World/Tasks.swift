import CUnderstudySimulation
import Foundation

/// Turns what the runtime tells of a simulation's tasks into jobs.
///
/// The runtime may call from any thread. Sendable because the scheduler's turn guards the variables.
final class Tasks: @unchecked Sendable {
  static let hookIsTaken = """
    The simulation cannot own its tasks: another library has replaced the hook of Swift's global \
    executor, as withMainSerialExecutor does.

    Do not use both in one test process, or inject timeline.clock and the mocks instead.
    """

  /// The sleeps of tasks that began before the simulation.
  var externalSleeps: [ObjectIdentifier: Sleep] = [:]

  private let scheduler: Scheduler
  private var live: [Int: SimulatedTask] = [:]
  private var externalTasks: [UnsafeMutableRawPointer: SimulatedTask] = [:]
  private var cancelsNewTasks = false

  init(_ scheduler: Scheduler) { self.scheduler = scheduler }

  var count: Int { live.count }

  /// Oldest first.
  var unfinished: [SimulatedTask] { live.values.sorted { $0.number < $1.number } }

  // MARK: Starting

  /// Returns false if the runtime must start the task, as on a custom executor.
  func adopt(
    _ handle: UnsafeMutableRawPointer, running function: CodeAddress,
    ending: UnsafeMutableRawPointer?,
    on executor: Executor, isOursToStart: Bool, needsTestContext: Bool
  ) -> Bool {
    let task = own(handle, running: function, ending: ending)
    let willStart = isOursToStart && !executor.isCustom
    (task.home, task.needsTestContext) = (executor, needsTestContext)
    scheduler.perform { [self] in
      enroll(task)
      if willStart {
        queue(task, as: handle, isQueued: true)
      } else {
        scheduler.external.expect(task)
      }
    }
    return willStart
  }

  /// The task keeps its `SimulatedTask`, and so its simulation, alive until it ends.
  private func own(
    _ handle: UnsafeMutableRawPointer, running function: CodeAddress,
    ending: UnsafeMutableRawPointer?
  )
    -> SimulatedTask
  {
    let task = SimulatedTask(
      handle, running: function, ending: ending, parent: SimulationContext.current?.strand,
      of: scheduler)
    us_set_owner(handle, Unmanaged.passRetained(task).toOpaque())
    return task
  }

  private func enroll(_ task: SimulatedTask) {
    scheduler.enroll(task.line)
    live[task.number] = task
    if cancelsNewTasks, let handle = task.handle { us_cancel(handle) }
  }

  // MARK: Changing executors

  /// Returns whether the task must stop at the gate, and wait for its turn.
  func willSwitch(
    _ task: SimulatedTask, from current: Executor, to next: Executor, at place: CodeAddress
  )
    -> Bool
  {
    if task.line.trail?.count == 0 { task.line.name = Task.currentName }
    task.line.trail?.pass(place)
    if next.id == Gate.id {
      (task.isYielding, task.prefersAnExecutor) = (true, us_prefers_an_executor())
      return false
    }
    guard scheduler.hasTurn else {
      scheduler.post { [scheduler] in
        scheduler.external.note("a task ran on an executor outside the simulation")
      }
      return current.id != next.id && depart(task, from: current, to: next)
    }
    let isOwnJob = Carrier.onThisThread?.job?.strand === task.line
    // A job has its actor's lane from its start, but enters the actor only here.
    let hasLane = isOwnJob && next.id == task.home.id && !next.isCustom
    scheduler.order.steps?.note(task, entering: next, withinStep: hasLane)
    guard hasLane || current.id == next.id && !(isOwnJob && next.id == 0) else {
      return depart(task, from: current, to: next)
    }
    return passSwitchPoint(task, staysOn: next, isOwnJob: isOwnJob)
  }

  private func depart(_ task: SimulatedTask, from current: Executor, to next: Executor) -> Bool {
    task.move(from: current, to: next)
    task.prefersAnExecutor = next.id == 0 && us_prefers_an_executor()
    return true
  }

  /// A loop of awaits that never suspend must not keep the turn for ever.
  private func passSwitchPoint(_ task: SimulatedTask, staysOn executor: Executor, isOwnJob: Bool)
    -> Bool
  {
    let thread = us_this_thread()
    thread.pointee.switch_points += 1
    guard thread.pointee.switch_points >= US_TIME_SLICE else { return false }
    if isOwnJob, executor.id == 0 {
      task.line.budget.steps += StepBudget.costOfTimeSlice
      scheduler.order.didYield(at: task.line.trail?.lastSeen)
      scheduler.external.poll()
      return true
    }
    // No other task may enter its actor meanwhile, so it waits on its thread.
    task.world?.blocking.endTimeSlice(at: task.line.trail?.lastSeen)
    return false
  }

  // MARK: Waking

  /// The task has reached the gate, or has been woken. It goes on where it was: a task of the main
  /// actor wakes there, since the standard library's own switches cannot be seen.
  func didBecomeReady(
    _ task: SimulatedTask, as entry: UnsafeMutableRawPointer, isForMain: Bool = false
  ) {
    guard scheduler.hasTurn else {
      if let later = Carrier.onThisThread?.world, task.isLeftover, !later.scheduler.inbox.hasEnded {
        return later.tasks.takeOver(task, as: entry, isForMain: isForMain)
      }
      return scheduler.post { [self] in
        scheduler.external.note("a task was woken by another thread")
        makeReady(task, as: entry, isForMain: isForMain)
      }
    }
    if us_this_thread().pointee.drops_task {
      (task.handle, live[task.number]) = (nil, nil)
    } else {
      makeReady(task, as: entry, isForMain: isForMain)
    }
  }

  private func makeReady(_ task: SimulatedTask, as entry: UnsafeMutableRawPointer, isForMain: Bool)
  {
    task.isLeftover = false
    if task.isYielding {
      scheduler.order.didYield(at: nil)
      scheduler.external.poll()
    }
    if isForMain { task.home = .main }
    // Until it is in the next actor's queue it keeps the last, as on a real thread that is delayed.
    let step = task.keepsItsPlace ? Carrier.onThisThread?.job : nil
    let keepsLane = step?.strand === task.line && step?.lane != nil && scheduler.isExplored
    queue(
      task, as: entry, isQueued: isForMain || task.keepsItsPlace && !keepsLane,
      after: keepsLane ? step : nil)
    (task.isYielding, task.keepsItsPlace) = (false, false)
  }

  /// Makes a task that an earlier simulation has left suspended a task of this one, which has woken it.
  private func takeOver(
    _ leftover: SimulatedTask, as entry: UnsafeMutableRawPointer, isForMain: Bool
  ) {
    guard let handle = leftover.handle, let trail = leftover.line.trail else { return }
    let task = own(handle, running: trail.function, ending: leftover.ending)
    task.home = leftover.home
    scheduler.external.note("it woke a task of an earlier simulation")
    enroll(task)
    makeReady(task, as: entry, isForMain: isForMain)
  }

  /// Takes a task from before the simulation along, until it next waits. Returns false if it cannot.
  func didWakeExternalTask(_ handle: UnsafeMutableRawPointer, isForMain: Bool) -> Bool {
    guard !scheduler.inbox.hasEnded else { return false }
    let task = SimulatedTask(
      handle, running: CodeAddress(nil), ending: nil, parent: SimulationContext.current?.strand,
      of: scheduler)
    scheduler.perform { [self] in
      let known = externalTasks[handle] ?? task
      if known === task { scheduler.enroll(task.line) }
      (externalTasks[handle], known.handle, known.home) = (known, handle, isForMain ? .main : .pool)
      scheduler.external.note("it woke a task that began before it")
      queue(known, as: handle, isQueued: isForMain)
    }
    return true
  }

  private func queue(
    _ task: SimulatedTask, as entry: UnsafeMutableRawPointer, isQueued: Bool,
    after previous: Job? = nil
  ) {
    guard task.entry == nil else {
      task.laterEntries = (task.laterEntries ?? []) + [entry]
      return
    }
    task.entry = entry
    let (job, lane) = (Job(.task(task), of: task.line), scheduler.lanes.lane(of: task.home))
    if lane != nil { job.priority = Int(us_priority_of(us_task_of(entry))) }
    if let previous { (job.previousStep, previous.isContinued) = (previous, true) }
    if task.isExternal {
      job.ifDropped = { [isOnMain = task.home.isMain] in us_run_for_real(entry, isOnMain) }
    }
    scheduler.add(job, to: lane, isQueued: isQueued)
  }

  /// Queues an isolated `deinit` behind the job that is inside its actor. Returns false if there is none.
  func deferDeinit(_ work: SubmittedBlock, untilFree actor: Executor) -> Bool {
    guard scheduler.lanes.isTaken(actor) else { return false }
    let job = Job(
      .event, of: Strand("deinit", parent: SimulationContext.current?.strand), body: work.run)
    scheduler.enroll(job.strand)
    scheduler.add(job, to: scheduler.lanes.lane(of: actor))
    return true
  }

  // MARK: Running and ending

  func run(_ task: SimulatedTask, isOnMain: Bool) {
    guard let entry = task.entry else { return }
    let laterEntries = task.laterEntries
    // The runtime takes a task that runs on the pool to be on its preferred executor already.
    let executor = isOnMain ? Executor.main : task.prefersAnExecutor ? Gate.executor : .pool
    (task.entry, task.laterEntries, task.prefersAnExecutor) = (nil, nil, false)
    // The thread is in no task now, and has the test's values.
    if task.needsTestContext { us_copy_task_locals(task.handle) }
    task.needsTestContext = false
    let (thread, handle) = (us_this_thread(), task.handle)
    let outer = (thread.pointee.external_task, thread.pointee.external_task_owner)
    if task.isExternal {
      (thread.pointee.external_task, thread.pointee.external_task_owner) = (handle, task.pointer)
    }
    if !us_run(handle, entry, executor.raw) {
      thread.pointee.external_task = nil
      us_run_for_real(entry, isOnMain)
    }
    if let laterEntries { for entry in laterEntries { _ = us_run(handle, entry, executor.raw) } }
    (thread.pointee.external_task, thread.pointee.external_task_owner) = outer
  }

  /// Returns the runtime's function that completes the task, or nil if it must first get the turn.
  func willEnd(_ task: SimulatedTask) -> UnsafeMutableRawPointer? {
    guard scheduler.hasTurn else {
      task.home = .pool
      return nil
    }
    // What its captures do as they are released belongs to the thread's job.
    us_set_owner(task.handle, nil)
    (task.handle, live[task.number]) = (nil, nil)
    Unmanaged.passUnretained(task).release()
    return task.ending
  }

  /// Call it inside a job, since it runs the tasks' cancellation handlers.
  func cancelAll() {
    cancelsNewTasks = true
    // A task cannot end while another job has the turn, and one that is away ends only at the gate.
    for task in unfinished { if let handle = task.handle { us_cancel(handle) } }
  }

  /// - Parameter mayGoOn: Whether a task that is woken later may run.
  func end(mayGoOn: Bool) {
    for sleep in Array(externalSleeps.values) { sleep.outlast() }
    for task in live.values { task.isLeftover = mayGoOn && task.entry == nil && !task.isBlocked }
    (live, externalTasks) = ([:], [:])
  }
}

/// The executor at which a task stops, to be handed to its scheduler.
actor Gate {
  private final class Barrier: SerialExecutor {
    func enqueue(_ job: UnownedJob) {
      let entry = unsafeBitCast(job, to: UnsafeMutableRawPointer.self)
      guard let handle = us_task_of(entry), let task = SimulatedTask.at(us_owner_of(handle)) else {
        return
      }
      task.world?.tasks.didBecomeReady(task, as: entry)
    }

    func asUnownedSerialExecutor() -> UnownedSerialExecutor { .init(ordinary: self) }
  }

  static let shared = Gate()
  static let executor = Executor(barrier.asUnownedSerialExecutor())
  static let id = executor.id
  private static let barrier = Barrier()

  nonisolated var unownedExecutor: UnownedSerialExecutor { Self.barrier.asUnownedSerialExecutor() }

  /// Lets the other ready jobs run first. Only a simulated task may call it.
  @inline(never) func yield() { _ = us_context() }
}

extension Task<Never, Never> {
  fileprivate static var currentName: String? {
    #if compiler(>=6.2)
      if #available(iOS 26, macOS 26, tvOS 26, watchOS 26, visionOS 26, *) { return name }
    #endif
    return nil
  }
}
