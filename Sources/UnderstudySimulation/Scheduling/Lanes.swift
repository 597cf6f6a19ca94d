/// An actor, a dispatch queue or the main thread: who is inside it, and who waits to be.
final class Lane {
  let id: Int
  /// Nil for an actor and for the main thread.
  let queue: SystemQueue?
  fileprivate let isSerial: Bool
  fileprivate(set) var holders: [Job] = []
  fileprivate var isTakenWhole = false
  fileprivate var waiting: ArraySlice<Job> = []
  /// How many jobs have it in their path.
  fileprivate var users = 0

  fileprivate init(id: Int, queue: SystemQueue?) {
    (self.id, self.queue, isSerial) = (id, queue, queue?.isSerial ?? true)
  }

  var waitingCount: Int { waiting.count }

  var isMainThread: Bool { id == Lanes.mainThreadID }

  fileprivate func needsWhole(_ job: Job) -> Bool {
    isSerial || job.isBarrier && job.heldLanes == 0
  }

  fileprivate func hasRoom(for job: Job) -> Bool {
    (holders.isEmpty || !isTakenWhole && !needsWhole(job)) && queue?.isSuspended != true
  }
}

/// Keeps the order that actors and dispatch queues promise. Use it with the scheduler's lock held.
///
/// The main queue targets the main thread, on which timers and a synchronous test run too. So code
/// that runs the main run loop lends out the thread, and a block that does so still holds the queue.
struct Lanes {
  fileprivate static let mainThreadID = 1

  private var lanes: [Int: Lane] = [:]
  /// The jobs that have got their last lane, for the scheduler to take.
  var admitted: [Job] = []

  mutating func mainThreadPath() -> [Lane] { [lane(Self.mainThreadID, queue: nil)] }

  mutating func path(to executor: Executor) -> [Lane] {
    if executor.isMain { return path(to: SystemQueue.main) }
    return executor.id == 0 || executor.isCustom ? [] : [lane(executor.id, queue: nil)]
  }

  mutating func path(to queue: SystemQueue) -> [Lane] {
    if queue.isMain { return [lane(queue.id, queue: queue)] + mainThreadPath() }
    guard let target = queue.target else { return [] }
    return [lane(queue.id, queue: queue)] + path(to: target)
  }

  var isMainThreadFree: Bool { lanes[Self.mainThreadID]?.holders.isEmpty ?? true }

  /// Every job that waits for a lane.
  var waiting: [Job] { lanes.values.flatMap(\.waiting) }

  /// Takes the job as far along its path as it can go. Returns whether that is all the way.
  func advance(_ job: Job, goesFirst: Bool = false) -> Bool {
    while let lane = job.nextLane {
      guard lane.waiting.isEmpty, lane.hasRoom(for: job) else {
        var index = goesFirst ? lane.waiting.startIndex : lane.waiting.endIndex
        while lane.queue == nil, index > lane.waiting.startIndex, !lane.isMainThread,
          lane.waiting[index - 1].priority < job.priority
        {
          index -= 1
        }
        lane.waiting.insert(job, at: index)
        return false
      }
      enter(lane, job)
    }
    return true
  }

  /// Lets go of the last lanes of a job's path, which it may take again.
  mutating func release(_ job: Job, keeping kept: Int) {
    let held = job.heldLanes
    job.heldLanes = min(kept, held)
    // An index costs a debug build far less than a slice does.
    var index = job.heldLanes
    while index < held {
      let lane = job.path[index]
      index += 1
      if lane.holders.last === job {
        lane.holders.removeLast()
      } else {
        lane.holders.removeAll { $0 === job }
      }
      // A serial queue goes on with its next block before it lets go of its target.
      if !lane.waiting.isEmpty { admitWaiting(in: lane, goFirst: lane.isSerial) }
    }
  }

  mutating func finish(_ job: Job) {
    release(job, keeping: 0)
    for lane in job.path {
      lane.users -= 1
      if lane.users == 0, !lane.isMainThread, lane.queue?.isMain != true { lanes[lane.id] = nil }
    }
  }

  mutating func queueWasResumed(id: Int) {
    if let lane = lanes[id] { admitWaiting(in: lane, goFirst: false) }
  }

  private mutating func admitWaiting(in lane: Lane, goFirst: Bool) {
    while let next = lane.waiting.first, lane.hasRoom(for: next) {
      lane.waiting.removeFirst()
      enter(lane, next)
      if advance(next, goesFirst: goFirst) { admitted.append(next) }
    }
    // A slice keeps what was taken off its front.
    if lane.waiting.startIndex > lane.waiting.count {
      lane.waiting = ArraySlice(Array(lane.waiting))
    }
  }

  private func enter(_ lane: Lane, _ job: Job) {
    lane.isTakenWhole = lane.needsWhole(job)
    lane.holders.append(job)
    job.heldLanes += 1
  }

  private mutating func lane(_ id: Int, queue: SystemQueue?) -> Lane {
    let known = lanes[id]
    let lane = known ?? Lane(id: id, queue: queue)
    if known == nil { lanes[id] = lane }
    lane.users += 1
    return lane
  }
}
