/// An actor, a dispatch queue or the main thread: which jobs are inside it, and which wait to be.
final class Lane {
  /// Nil for an actor and for the main thread.
  let queue: SystemQueue?
  let waiting = JobList()
  fileprivate let id: Int
  fileprivate let isSerial: Bool
  /// The job that has it alone, or else those that share a concurrent queue.
  fileprivate var soleHolder: Job?
  fileprivate var sharedHolders: [ObjectIdentifier: Job]?
  /// The lane of its queue's target. That can change until the queue is active, so it is read late.
  fileprivate var target: Lane??
  /// How many jobs and lanes lead to it.
  fileprivate var users = 0

  fileprivate init(id: Int, queue: SystemQueue?) {
    (self.id, self.queue, isSerial) = (id, queue, queue?.isSerial ?? true)
    if queue == nil { target = .some(nil) }
  }

  var holders: [Job] {
    soleHolder.map { [$0] } ?? sharedHolders?.values.sorted { $0.strand.number < $1.strand.number }
      ?? []
  }

  var isFree: Bool { soleHolder == nil && sharedHolders?.isEmpty != false }

  fileprivate func needsAll(for job: Job) -> Bool { isSerial || job.isBarrier && job.lane === self }

  fileprivate func hasRoom(for job: Job) -> Bool {
    soleHolder == nil && (isFree || !needsAll(for: job)) && queue?.isSuspended != true
  }
}

/// Keeps the order that actors and dispatch queues promise. Only the thread that has the turn uses it.
///
/// The main queue targets the main thread, on which timers and a synchronous test run too. So code that
/// runs the main run loop lends out the thread, and a block that does so still holds the queue.
final class Lanes {
  /// Gets each job that has waited, once it has all its lanes.
  private let order: JobOrder
  /// The lanes that are in use, by the address of their actor or queue.
  private var lanes: [Int: Lane] = [:]
  private var mainLanes: (thread: Lane, queue: Lane)?

  init(_ order: JobOrder) { self.order = order }

  // MARK: Finding lanes

  var mainThread: Lane { main.thread }

  var isMainThreadFree: Bool { mainLanes?.thread.isFree ?? true }

  /// Nil for the global pool, and for a custom executor, which keeps its own order.
  func lane(of executor: Executor) -> Lane? {
    if executor.id == 0 { return nil }
    if executor.isMain { return main.queue }
    return executor.isCustom ? nil : lane(executor.id, queue: nil)
  }

  /// Nil for a global queue.
  func lane(of queue: SystemQueue) -> Lane? {
    queue.isMain ? main.queue : queue.isGlobal ? nil : lane(queue.id, queue: queue)
  }

  func isTaken(_ executor: Executor) -> Bool { lanes[executor.id]?.isFree == false }

  // MARK: Entering and leaving

  func assign(_ job: Job, to lane: Lane) {
    lane.users += 1
    (job.lane, job.awaitedLane) = (lane, lane)
  }

  /// Takes as many of the job's lanes as are free, and queues it for the next. Returns whether it has all.
  func advance(_ job: Job, goesFirst: Bool = false) -> Bool {
    while let lane = job.awaitedLane {
      guard lane.waiting.first == nil, lane.hasRoom(for: job) else {
        lane.waiting.insert(job, after: goesFirst ? nil : predecessor(of: job, in: lane))
        return false
      }
      enter(lane, job)
    }
    return true
  }

  /// Frees the lanes that a blocked job lends to others. It takes them again before it goes on.
  func lend(_ blocked: BlockedJob) {
    release(blocked.job, from: blocked.lending == .allLanes ? blocked.job.lane : mainThread)
  }

  func finish(_ job: Job) {
    guard let lane = job.lane else { return }
    release(job, from: lane)
    job.awaitedLane = nil
    stopUsing(lane)
  }

  /// Takes a job out of the queue in which it waits.
  func withdraw(_ job: Job) {
    guard let lane = job.awaitedLane, job.list === lane.waiting else { return }
    lane.waiting.remove(job)
    admitWaiting(in: lane, goFirst: false)
  }

  /// Frees all that a job which will never run has taken.
  func drop(_ job: Job) {
    job.previousStep.take().map(finish)
    finish(job)
  }

  func queueWasResumed(id: Int) {
    if let lane = lanes[id] { admitWaiting(in: lane, goFirst: false) }
  }

  /// Takes out every job that waits for a lane and has not begun.
  func takeWaitingJobs() -> [Job] {
    guard !lanes.isEmpty || mainLanes != nil else { return [] }
    let all = Array(lanes.values) + (mainLanes.map { [$0.thread, $0.queue] } ?? [])
    return all.flatMap { lane in
      let jobs = Array(
        sequence(state: lane.waiting.first) { next -> Job? in
          defer { next = next.flatMap(lane.waiting.job(after:)) }
          return next
        }
      ).filter { $0.blocked == nil }
      jobs.forEach(lane.waiting.remove)
      return jobs
    }
  }

  // MARK: Details

  private var main: (thread: Lane, queue: Lane) {
    if let mainLanes { return mainLanes }
    let made = (thread: Lane(id: 0, queue: nil), queue: Lane(id: 0, queue: .main))
    // They are used for as long as the simulation lasts.
    (made.queue.target, made.thread.users, made.queue.users) = (made.thread, 1, 1)
    mainLanes = made
    return made
  }

  private func lane(_ id: Int, queue: SystemQueue?) -> Lane {
    if let known = lanes[id] { return known }
    let lane = Lane(id: id, queue: queue)
    lanes[id] = lane
    return lane
  }

  private func target(of lane: Lane) -> Lane? {
    if let known = lane.target { return known }
    let target = lane.queue?.target.flatMap(self.lane(of:))
    target?.users += 1
    lane.target = .some(target)
    return target
  }

  /// An actor other than the main one runs the jobs of higher priority first.
  private func predecessor(of job: Job, in lane: Lane) -> Job? {
    var predecessor = lane.waiting.last
    guard lane.queue == nil, lane !== mainLanes?.thread else { return predecessor }
    while let other = predecessor, other.priority < job.priority {
      predecessor = lane.waiting.job(before: other)
    }
    return predecessor
  }

  private func enter(_ lane: Lane, _ job: Job) {
    if lane.needsAll(for: job) {
      lane.soleHolder = job
    } else {
      if lane.sharedHolders == nil { lane.sharedHolders = [:] }
      lane.sharedHolders?[ObjectIdentifier(job)] = job
    }
    job.awaitedLane = target(of: lane)
    if lane === mainLanes?.thread { job.isOnMain = true }
  }

  private func release(_ job: Job, from first: Lane?) {
    var next = first
    let end = job.awaitedLane
    job.awaitedLane = first
    while let lane = next, lane !== end {
      if lane.soleHolder === job {
        lane.soleHolder = nil
      } else {
        lane.sharedHolders?[ObjectIdentifier(job)] = nil
      }
      next = lane.target ?? nil
      // A serial queue goes on with its next block before it releases its target.
      if lane.waiting.first != nil { admitWaiting(in: lane, goFirst: lane.isSerial) }
    }
  }

  private func admitWaiting(in lane: Lane, goFirst: Bool) {
    while let next = lane.waiting.first, lane.hasRoom(for: next) {
      lane.waiting.remove(next)
      enter(lane, next)
      if advance(next, goesFirst: goFirst) { order.add(next) }
    }
  }

  private func stopUsing(_ lane: Lane) {
    lane.users -= 1
    guard lane.users == 0 else { return }
    lanes[lane.id] = nil
    if let target = lane.target ?? nil { stopUsing(target) }
  }
}
