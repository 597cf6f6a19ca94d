import CUnderstudySimulation
import Foundation

/// What Dispatch's queues, groups and work items do inside a simulation.
final class Queues: Sendable {
  /// Dispatch starts about this many threads for blocks that wait. A real `concurrentPerform` has one
  /// for each core, but a test's verdict must not depend on the machine.
  private static let iterationsAtOnce = 64
  /// An explored `concurrentPerform` has this many iterations ready from the start, so that they race.
  private static let racingIterations = 4

  private let scheduler: Scheduler
  private let blocking: Blocking
  private let timeline: Timeline
  /// What to submit when a group is next empty or a work item has run, by its address.
  private let notifications = Locked<[UInt: [PendingNotify]]>([:])

  init(_ scheduler: Scheduler, blocking: Blocking, timeline: Timeline) {
    (self.scheduler, self.blocking, self.timeline) = (scheduler, blocking, timeline)
  }

  // MARK: Submitting

  /// Any thread may call it.
  ///
  /// - Parameters:
  ///   - queue: Nil to run it as the main run loop does, between the blocks of the main queue.
  ///   - parent: The strand that counts as having submitted it.
  ///   - isBarrier: Whether it needs a concurrent queue to itself.
  ///   - goesFirst: Whether it goes ahead of the blocks that wait in a suspended queue.
  ///   - ifDropped: What to do outside the simulation, if that ends first.
  ///   - body: The work.
  @discardableResult
  func submit(
    to queue: SystemQueue?, by parent: Strand? = SimulationContext.current?.strand,
    isBarrier: Bool = false,
    goesFirst: Bool = false, ifDropped: (() -> Void)? = nil, _ body: @escaping () -> Void
  ) -> Job {
    let job = Job(.block(on: queue), of: Strand("block", parent: parent), body: body)
    (job.isBarrier, job.ifDropped) = (isBarrier, ifDropped)
    if scheduler.hasTurn {
      add(job, to: queue, goesFirst: goesFirst)
    } else {
      scheduler.post { self.add(job, to: queue, goesFirst: goesFirst) }
    }
    return job
  }

  private func add(_ job: Job, to queue: SystemQueue?, goesFirst: Bool) {
    let lanes = scheduler.lanes
    scheduler.enroll(job.strand)
    if scheduler.isExplored { job.strand.name = (queue ?? .main).label }
    if let lane = queue == nil ? lanes.mainThread : queue.flatMap(lanes.lane(of:)) {
      lanes.assign(job, to: lane)
    }
    if lanes.advance(job, goesFirst: goesFirst) { scheduler.order.add(job) }
  }

  /// - Parameters:
  ///   - block: The work.
  ///   - queue: Where to run it.
  ///   - delay: Nil for a deadline that never comes.
  ///   - followsDate: Whether the deadline is on the wall clock.
  func submit(
    _ block: SubmittedBlock, to queue: SystemQueue, after delay: Duration?, followsDate: Bool
  ) {
    let options = EventOptions.inOrder.adding(.neverBlocks)
    let (parent, delay) = (SimulationContext.current?.strand, delay ?? .never)
    let label = EventLabel.deferred {
      delay == .zero ? "work" : "work delayed by \(delay.readable)"
    }
    let event = Event(
      label, kind: .dispatch, site: nil,
      options: followsDate ? options.adding(.followsDate) : options
    ) {
      [self] in submit(to: queue, by: parent, isBarrier: block.isBarrier, block.run)
    }
    // An item that is cancelled still tells those who wait for it, when its time has come.
    let isCancelled: @Sendable () -> Bool = { block.isCancelled && !us_is_watched(block.pointer) }
    _ = timeline.add(event, isCancelled: block.isWorkItem ? isCancelled : nil) { _ in delay }
  }

  func submit(_ block: SubmittedBlock, to queue: SystemQueue, whenPerformed item: SubmittedBlock) {
    add(PendingNotify(block, queue: queue, awaited: .item(item)))
    if item.isPerformed { return didFinish(item.pointer) }
    // Nothing announces a call of `perform()`.
    run({ self.didFinish(item.pointer) }, when: { item.isPerformed })
  }

  func submit(_ block: SubmittedBlock, to queue: SystemQueue, whenEmpty group: DispatchReference) {
    add(PendingNotify(block, queue: queue, awaited: .group(group)))
    if us_system_wait(group.pointer, true, 0) == 0 { didFinish(group.pointer) }
  }

  /// Runs work as a job once a condition, which is polled, is true.
  func run(_ work: @escaping () -> Void, when isReady: @escaping () -> Bool) {
    scheduler.perform { [scheduler] in
      scheduler.external.add(
        PolledCondition {
          guard isReady() else { return false }
          scheduler.runFirst(work)
          return true
        })
    }
  }

  private func add(_ notification: PendingNotify) {
    notifications.withLock {
      $0[UInt(bitPattern: notification.key), default: []].append(notification)
    }
  }

  /// A group has become empty, or a work item has run.
  func didFinish(_ key: UnsafeRawPointer?) {
    let due = notifications.withLock {
      $0.isEmpty ? nil : $0.removeValue(forKey: UInt(bitPattern: key))
    }
    guard let due else { return }
    for each in due {
      submit(to: each.queue, by: each.parent, isBarrier: each.block.isBarrier, each.block.run)
    }
  }

  /// What still waits for a group or a work item is left for a later simulation to set off.
  func end() {
    for each in notifications.replace(with: [:]).values.joined() {
      withBlock(each.block.run) {
        us_leave_behind($0, each.queue.pointer, false, each.key, each.isForItem)
      }
    }
  }

  // MARK: Running

  /// Runs a block inside its real queue, whose values and preconditions then hold, and which keeps
  /// other tests out.
  func run(_ job: Job, on queue: SystemQueue?) {
    guard let queue, !queue.isMain else { return job.runBody() }
    if job.lane != nil { waitUntilOpen(queue, for: job) }
    guard job.isOnMain else {
      _ = queue.sync(isBarrier: job.isBarrier, job.runBody)
      return
    }
    let (thread, outer) = (us_this_thread(), us_this_thread().pointee.queue)
    thread.pointee.queue = queue.pointer
    defer { thread.pointee.queue = outer }
    job.runBody()
  }

  /// The job has its lanes, but entering the real queue could still block, and with the turn.
  private func waitUntilOpen(_ queue: SystemQueue, for job: Job) {
    var next = queue.pointer
    while let pointer = next, pointer != SystemQueue.main.pointer,
      let target = us_target_of(pointer)
    {
      next = target
      if us_is_suspended(pointer) {
        blocking.wait(on: .queue(job), key: pointer, until: { !us_is_suspended(pointer) })
      }
      guard us_is_watched(us_key_of_blocked_queue(pointer)) else { continue }
      _ = blocking.waitForOutsideHolder {
        blocking.wait(
          on: .queue(job), key: pointer, until: { !us_is_watched(us_key_of_blocked_queue(pointer)) }
        )
      }
    }
  }

  /// Returns false if the caller must call the real function.
  func sync(on queue: SystemQueue, isBarrier: Bool, _ work: @escaping () -> Void) -> Bool {
    guard let carrier = Carrier.onThisThread, let strand = carrier.strand else { return false }
    guard !queue.leadsToMain else { return syncOnMain(queue, work) }
    let job = Job(.inPlace, of: strand)
    (job.isBarrier, job.callers) = (isBarrier, .current)
    if let lane = scheduler.lanes.lane(of: queue) { scheduler.lanes.assign(job, to: lane) }
    guard blocking.enterLanes(of: job, on: carrier) else { return false }
    waitUntilOpen(queue, for: job)
    let hasReturned = queue.sync(isBarrier: isBarrier, work)
    if !carrier.hasLeft { scheduler.perform { [scheduler] in scheduler.lanes.finish(job) } }
    if !hasReturned { us_unwind() }
    return true
  }

  private func syncOnMain(_ queue: SystemQueue, _ work: @escaping () -> Void) -> Bool {
    let key = Locked(())
    let address = UnsafeRawPointer(Unmanaged.passUnretained(key).toOpaque())
    // The caller's block must not outlive its call.
    var (work, isDone) = (Optional(work), false)
    let job = submit(to: queue) { [scheduler] in
      work.take()?()
      isDone = true
      withExtendedLifetime(key) { _ = scheduler.wake(address, all: true) }
    }
    let outcome = blocking.wait(on: .queue(job), key: address, until: { isDone })
    work = nil
    return outcome == .done
  }

  /// The caller takes the iterations in order. Whenever all who take them are blocked, another job joins in.
  func apply(_ count: Int, _ iteration: @escaping (Int) -> Void) {
    guard let carrier = Carrier.onThisThread, carrier.job != nil, count > 1 else {
      return (0..<max(count, 0)).forEach(iteration)
    }
    let key = Locked(())
    let address = UnsafeRawPointer(Unmanaged.passUnretained(key).toOpaque())
    var (next, finished, workers) = (0, 0, 1)
    func addWorker() {
      guard workers < min(count, Self.iterationsAtOnce), next < count else { return }
      workers += 1
      submit(to: SystemQueue(DispatchQueue.global()), work)
    }
    func work() {
      addWorker()
      while next < count {
        next += 1
        iteration(next - 1)
        finished += 1
      }
      withExtendedLifetime(key) {
        scheduler.perform { [scheduler] in scheduler.wake(address, all: true) }
      }
    }
    if scheduler.isExplored { for _ in 2..<Self.racingIterations { addWorker() } }
    work()
    blocking.wait(on: .system(.group), key: address, until: { finished == count })
  }
}

/// A block that waits for a group or a work item. The C code announces that for as long as this lives.
private final class PendingNotify: Sendable {
  enum Awaited {
    case group(DispatchReference)
    case item(SubmittedBlock)
  }

  let block: SubmittedBlock
  let queue: SystemQueue
  let parent = SimulationContext.current?.strand
  private let awaited: Awaited

  init(_ block: SubmittedBlock, queue: SystemQueue, awaited: Awaited) {
    (self.block, self.queue, self.awaited) = (block, queue, awaited)
    us_watch(key)
  }

  deinit { us_unwatch(key) }

  var isForItem: Bool { if case .item = awaited { true } else { false } }

  var key: UnsafeMutableRawPointer? {
    switch awaited {
    case .group(let group): group.pointer
    case .item(let item): item.pointer
    }
  }
}
