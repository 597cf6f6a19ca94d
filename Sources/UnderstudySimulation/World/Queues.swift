import CUnderstudySimulation
import Foundation

/// What Dispatch's queues, groups and work items do inside a simulation.
final class Queues: Sendable {
  private let scheduler: Scheduler
  private let waits: Waits
  private let timeline: Timeline
  /// What to submit when a group is next empty or a work item has run, by its address.
  private let notifications = Locked<[UInt: [@Sendable () -> Void]]>([:])

  init(_ scheduler: Scheduler, waits: Waits, timeline: Timeline) {
    (self.scheduler, self.waits, self.timeline) = (scheduler, waits, timeline)
  }

  // MARK: Submitting

  /// - Parameter fallback: What to do outside the simulation, if that ends first.
  func submit(
    to queue: SystemQueue, by parent: Strand? = Member.current?.strand, isBarrier: Bool = false,
    fallback: (() -> Void)? = nil, _ body: @escaping () -> Void
  ) {
    let job = scheduler.change {
      add(body, to: queue, by: parent, isBarrier: isBarrier, fallback: fallback)
    }
    // If it was dropped, it is released here, without the lock.
    withExtendedLifetime(job) {}
  }

  /// Runs work as the main run loop does, between the blocks of the main queue.
  func submitToMainThread(fallback: (() -> Void)? = nil, _ body: @escaping () -> Void) {
    let parent = Member.current?.strand
    _ = scheduler.change { add(body, to: nil, by: parent, fallback: fallback) }
  }

  /// Call it inside `change`.
  @discardableResult
  private func add(
    _ body: @escaping () -> Void, to queue: SystemQueue?, by parent: Strand?,
    isBarrier: Bool = false,
    fallback: (() -> Void)? = nil
  ) -> Job {
    let strand = scheduler.makeStrand { Strand("block", of: scheduler, parent: parent, number: $0) }
    if scheduler.isExplored { strand.name = (queue ?? .main).label }
    let job = Job(.block(on: queue), of: strand, body: body)
    job.path = queue.map(scheduler.path) ?? scheduler.mainThreadPath()
    (job.isBarrier, job.fallback) = (isBarrier, fallback)
    scheduler.add(job)
    return job
  }

  func submit(_ block: SubmittedBlock, to queue: SystemQueue, after delay: Duration?) {
    let parent = Member.current?.strand
    timeline.dispatchScheduler.add(
      after: delay ?? .never, at: CallSite("", "", 0), options: .inOrder,
      // One that is cancelled still tells those who wait for it, when its time has come.
      isCancelled: block.isWorkItem
        ? { @Sendable in block.isCancelled && !us_is_watched(block.pointer) } : nil
    ) { [self] in submit(to: queue, by: parent, isBarrier: block.isBarrier, block.run) }
  }

  func submit(_ block: SubmittedBlock, to queue: SystemQueue, whenPerformed item: SubmittedBlock) {
    submit(block, to: queue, whenDone: item.pointer, keeping: item)
    if item.isPerformed { return didFinish(item.pointer) }
    // Nothing tells of a call of `perform()`.
    scheduler.change {
      scheduler.poll { [self] in
        if item.isPerformed, us_is_watched(item.pointer) {
          scheduler.appendStep { self.didFinish(item.pointer) }
        }
        return item.isPerformed
      }
    }
  }

  func submit(_ block: SubmittedBlock, to queue: SystemQueue, whenEmpty group: DispatchReference) {
    submit(block, to: queue, whenDone: group.pointer, keeping: group)
    if us_system_wait(group.pointer, true, 0) == 0 { didFinish(group.pointer) }
  }

  private func submit(
    _ block: SubmittedBlock, to queue: SystemQueue, whenDone key: UnsafeRawPointer?,
    keeping object: some Sendable
  ) {
    let (parent, watch) = (Member.current?.strand, Watch(key))
    notifications.withLock {
      $0[UInt(bitPattern: key), default: []].append { [self] in
        withExtendedLifetime((watch, object)) {
          submit(to: queue, by: parent, isBarrier: block.isBarrier, block.run)
        }
      }
    }
  }

  /// A group has become empty, or a work item has run.
  func didFinish(_ key: UnsafeRawPointer?) {
    for notify in notifications.withLock({ $0.removeValue(forKey: UInt(bitPattern: key)) }) ?? [] {
      notify()
    }
  }

  func end() { notifications.replace(with: [:]) }

  // MARK: Running

  /// Runs a block inside its real queue, whose values and preconditions then hold, and which keeps
  /// other tests out.
  func run(_ job: Job, on queue: SystemQueue?) {
    guard let queue, !queue.isMain else { return job.body.take()?() ?? () }
    if let suspended = job.path.lazy.compactMap(\.queue).first(where: \.isSuspended) {
      waits.block(on: .queue(job), key: suspended.pointer, until: { !suspended.isSuspended })
    }
    guard job.isOnMain else {
      _ = queue.sync(isBarrier: job.isBarrier) { job.body.take()?() }
      return
    }
    let (thread, outer) = (us_this_thread(), us_this_thread().pointee.queue)
    thread.pointee.queue = queue.pointer
    defer { thread.pointee.queue = outer }
    job.body.take()?()
  }

  /// Returns false if the caller must call the real function.
  func sync(on queue: SystemQueue, isBarrier: Bool, _ work: @escaping () -> Void) -> Bool {
    guard let carrier = Carrier.onThisThread, let strand = carrier.strand else { return false }
    guard !queue.leadsToMain else { return syncOnMain(queue, work) }
    let job = Job(.inPlace, of: strand)
    scheduler.locked { (job.path, job.isBarrier) = (scheduler.path(to: queue), isBarrier) }
    job.callers = CodeAddress.callers
    let waiter = Waiter(carrier, job: job, for: .queue(job), callers: job.callers)
    guard scheduler.enterLanes(of: job, waiter: waiter) else { return waits.stop(carrier) != .left }
    let hasReturned = queue.sync(isBarrier: isBarrier, work)
    scheduler.leaveLanes(of: job)
    if !hasReturned { us_unwind() }
    return true
  }

  private func syncOnMain(_ queue: SystemQueue, _ work: @escaping () -> Void) -> Bool {
    let (isDone, parent) = (Locked(false), Member.current?.strand)
    let key = UnsafeRawPointer(Unmanaged.passUnretained(isDone).toOpaque())
    // The caller's block must not outlive its call.
    var work = Optional(work)
    let job = scheduler.change {
      add(
        { [scheduler] in
          work.take()?()
          isDone.replace(with: true)
          scheduler.wake(key, all: true)
        }, to: queue, by: parent)
    }
    return waits.block(on: .queue(job), key: key, until: { isDone.value }) == .done
  }

  /// A plain run takes the iterations in order. An explored one shares them out, so that they can race.
  func apply(_ count: Int, _ iteration: @escaping (Int) -> Void) {
    let state = Locked((next: 0, done: 0))
    let key = UnsafeRawPointer(Unmanaged.passUnretained(state).toOpaque())
    let work = { [scheduler] in
      while case let index = state.replace(\.next, with: state.value.next + 1), index < count {
        iteration(index)
        state.withLock { $0.done += 1 }
      }
      scheduler.wake(key, all: true)
    }
    let helpers = scheduler.isExplored && Carrier.onThisThread != nil ? min(count, 4) - 1 : 0
    for _ in 0..<max(helpers, 0) { submit(to: SystemQueue(DispatchQueue.global()), work) }
    work()
    if helpers > 0 {
      waits.block(on: .system(.group), key: key, until: { state.value.done == count })
    }
  }
}

/// Has the C code tell of a group or a work item, for as long as it lives.
private final class Watch: Sendable {
  private let key: UInt

  init(_ key: UnsafeRawPointer?) {
    self.key = UInt(bitPattern: key)
    us_watch(key)
  }

  deinit { us_unwatch(UnsafeRawPointer(bitPattern: key)) }
}
