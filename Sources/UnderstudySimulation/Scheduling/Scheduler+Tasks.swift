import CUnderstudySimulation

// What the runtime tells a simulation about its tasks.
extension Scheduler {
  /// Returns false if the runtime must start the task, as on a custom executor.
  func adopt(
    _ runtime: SimulatedTask.Runtime, running function: CodeAddress, of parent: Member,
    on executor: Executor, isStarted: Bool
  ) -> Bool {
    if lock.withLock({ lastJob != nil }) { us_cancel(runtime.handle) }
    return change {
      let task = SimulatedTask(of: self, parent: parent.strand, number: strandCount)
      strandCount += 1
      (task.runtime, task.function, task.home) = (runtime, function, executor)
      us_set_owner(runtime.handle, task.pointer)
      tasks[task.number] = task
      if task.number == 0 { driver = task }
      guard isStarted, !executor.isCustom else {
        outside.expect(task)
        return false
      }
      add(Job(.task(task), of: task, lane: executor.id, isQueued: true))
      return true
    }
  }

  /// Returns whether the task must first wait for its turn.
  func willSwitch(_ task: SimulatedTask, to executor: Executor) -> Bool {
    let isOurThread = Turn.onThisThread?.scheduler === self
    let name = task.steps <= 1 ? Task.currentName : nil
    return lock.withLock {
      defer { task.isStarting = false }
      if !isOurThread { outside.note("a task ran on an executor outside the simulation") }
      if let name { task.name = name }
      guard executor.id != Gate.executor.id else {
        task.isYielding = true
        return false
      }
      let isEnteringFirstActor = task.isStarting && executor.id == task.home.id
      task.home = executor
      log?.note(task, entering: executor, withinStep: isEnteringFirstActor)
      return !isEnteringFirstActor
    }
  }

  /// The task has reached the gate, or has been woken. It goes on where it was: a task of the main
  /// actor wakes there, since the standard library's own switches cannot be seen.
  func didBecomeReady(_ task: SimulatedTask) {
    let isFromOutside = Turn.onThisThread?.scheduler !== self
    change {
      if isFromOutside, task !== driver { outside.note("a task was woken by another thread") }
      if task.isYielding { didYield() }
      task.isYielding = false
      add(Job(.task(task), of: task, lane: task.home.isCustom ? 0 : task.home.id, isQueued: false))
    }
  }

  /// Returns the runtime's function that completes the task, or nil if that must not happen here.
  func willEnd(_ task: SimulatedTask) -> UnsafeMutableRawPointer? {
    let turn = Turn.onThisThread
    return lock.withLock {
      guard let turn, turn.scheduler === self, let runtime = task.runtime else {
        task.home = .pool
        return nil
      }
      // What its captures do as they are released is part of this turn.
      us_set_owner(runtime.handle, turn.pointer)
      (task.runtime, tasks[task.number]) = (nil, nil)
      if task === driver { driver = nil }
      return runtime.ending
    }
  }

  /// Call it with the lock held.
  var liveTasks: [SimulatedTask] {
    tasks.values.filter { $0 !== driver }.sorted { $0.number < $1.number }
  }

  /// Ends the run and cancels its tasks. Returns whether there was any.
  func cancelTasks(includingDriver: Bool = false) -> Bool {
    let live = lock.withLock {
      // Enough for tasks to clean up. One that goes on for longer ignores its cancellation.
      lastJob = lastJob ?? jobCount + 1000 + 100 * (tasks.count + ready.count)
      let all = liveTasks + (includingDriver ? [driver].compactMap { $0 } : [])
      return all.compactMap {
        $0.runtime?.handle.map { Unmanaged<AnyObject>.fromOpaque($0).retain() }
      }
    }
    for task in live {
      us_cancel(task.toOpaque())
      task.release()
    }
    return !live.isEmpty
  }

  /// Lets go of all that would keep a finished simulation alive. Blocked jobs wait on by themselves.
  func close(dropsLeftovers: Bool) {
    _ = lock.withLock {
      if dropsLeftovers { lastJob = jobCount }
      defer { (log, outside, blocked) = (nil, OutsideWork(), BlockedJobs()) }
      outside.question?.withdraw()
      for turn in blocked.turns where !turn.isPassedOver {
        turn.isPassedOver = true
        turn.resume()
      }
      return blocked
    }
  }

  var unfinishedWork: String? {
    let (live, blockedCount) = lock.withLock { (liveTasks.map(TaskSummary.init), blocked.count) }
    let jobs = blockedCount == 0 ? [] : ["\(Wording.count(blockedCount, "job")) blocking a thread"]
    return "Waiting:\n" + Wording.list(TaskSummary.lines(live) + jobs, numbered: false)
  }
}

/// The executor at which a task stops, to be handed to its scheduler.
actor Gate {
  private final class Barrier: SerialExecutor {
    func enqueue(_ job: UnownedJob) {
      let owner = us_owner_of(unsafeBitCast(job, to: UnsafeMutableRawPointer.self))
      guard let task = Member.at(owner) as? SimulatedTask else { return }
      task.scheduler.didBecomeReady(task)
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
