import Foundation

/// The next step of a strand, ready to run.
///
/// Sendable because it is handed from the scheduler to one thread.
final class Job: @unchecked Sendable {
  enum Work {
    case task(SimulatedTask)
    case block(() -> Void, SystemQueue, isBarrier: Bool)
    /// A job that has blocked its thread, and may now go on.
    case resume(Turn)
  }

  let work: Work
  let strand: Strand
  /// The actor or serial queue that it is for, or zero. It cannot overtake the jobs that are
  /// `isQueued` there.
  let lane: Int
  /// Whether the real runtime would have put it in the lane's queue already. A task that is only on
  /// its way there may be held up for any time, and so can be overtaken.
  let isQueued: Bool
  /// How many jobs had run when it became ready.
  var readySince = 0
  /// Whether it must run even after its simulation has stopped, since others may queue behind it.
  var isNeededByOthers = false

  init(_ work: Work, of strand: Strand, lane: Int, isQueued: Bool) {
    self.work = work
    self.strand = strand
    self.lane = lane
    self.isQueued = isQueued && lane != 0
  }

  var isOnMain: Bool { lane == Executor.main.id }
}

/// The jobs that are ready, oldest first.
struct ReadyJobs {
  private var jobs: [Job?] = []
  private var start = 0
  private var queuedInLane: [Int: Int] = [:]
  private(set) var count = 0

  mutating func append(_ job: Job) {
    jobs.append(job)
    count += 1
    if job.isQueued { queuedInLane[job.lane, default: 0] += 1 }
  }

  /// The newest job, if it is `strand`'s and nothing must run before it.
  func continuation(of strand: Strand?) -> Job? {
    guard let job = jobs.last ?? nil, job.strand === strand else { return nil }
    return job.lane == 0 || queuedInLane[job.lane] == nil ? job : nil
  }

  /// The oldest jobs that the real runtime could run next.
  func candidates(limit: Int, withoutMain: Bool) -> [Job] {
    var found: [Job] = []
    var closedLanes = withoutMain ? [Executor.main.id] : []
    var index = start
    // Looking at a few keeps many jobs linear. Later ones move up as these run.
    while index < jobs.count, found.count < limit, found.isEmpty || index < start + 256 {
      defer { index += 1 }
      guard let job = jobs[index], !closedLanes.contains(job.lane) else { continue }
      found.append(job)
      if job.isQueued { closedLanes.append(job.lane) }
    }
    return found
  }

  func count(inLane lane: Int) -> Int { queuedInLane[lane] ?? 0 }

  func first(where isWanted: (Job) -> Bool) -> Job? {
    jobs[start...].first { $0.map(isWanted) == true } ?? nil
  }

  func firstBlock(inLane lane: Int) -> Job? {
    queuedInLane[lane] == nil ? nil : first { $0.lane == lane && $0.isQueued }
  }

  mutating func remove(_ job: Job) {
    var index = jobs[jobs.count - 1] === job ? jobs.count - 1 : start
    while jobs[index] !== job { index += 1 }
    jobs[index] = nil
    count -= 1
    if job.isQueued {
      let left = queuedInLane[job.lane, default: 1] - 1
      queuedInLane[job.lane] = left == 0 ? nil : left
    }
    while jobs.count > start, jobs[jobs.count - 1] == nil { jobs.removeLast() }
    while start < jobs.count, jobs[start] == nil { start += 1 }
    guard start > count + 64 else { return }
    jobs.removeFirst(start)
    start = 0
  }
}
