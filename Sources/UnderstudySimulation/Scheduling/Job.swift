/// The next step of a strand.
///
/// It first takes the lanes of its path, one after the other, and is then ready. It keeps them until
/// it has ended, also while it blocks. Sendable because the scheduler's lock guards its variables.
final class Job: @unchecked Sendable {
  enum Work {
    case task(SimulatedTask)
    case block(on: SystemQueue?)
    /// A step of a timeline's loop. It goes before all else, and is no part of the test.
    case step
    /// Code that is already on a thread's stack, and only waits for its turn.
    case inPlace
  }

  let work: Work
  let strand: Strand
  /// The code of a block or a step. It is released as part of the job.
  var body: (() -> Void)?
  /// Its queue or actor, and then whatever that targets.
  var path: [Lane] = []
  var heldLanes = 0
  var isBarrier = false
  /// Where `sync` was called for it.
  var callers: [CodeAddress] = []
  /// Its place in an actor's queue.
  var priority = 0
  /// Set while it goes on from a wait, on the thread that it blocked.
  var waiter: Waiter?
  /// What must happen outside the simulation if it never runs, since others may depend on it.
  var fallback: (() -> Void)?
  /// How many jobs had run when it became ready, and its place among the ready ones.
  var readySince = 0
  var readyIndex = 0

  init(_ work: Work, of strand: Strand, body: (() -> Void)? = nil) {
    (self.work, self.strand, self.body) = (work, strand, body)
  }

  var isOnMain: Bool { path.last?.isMainThread == true }

  /// The lane that it is queued for, or on its way to.
  var nextLane: Lane? { heldLanes < path.count ? path[heldLanes] : nil }
}

/// The jobs that are ready, oldest first.
struct ReadyJobs {
  private var jobs: [Job?] = []
  /// The first that is left, and how many have been cut off the front.
  private var start = 0
  private var dropped = 0
  private(set) var count = 0

  mutating func append(_ job: Job) {
    job.readyIndex = dropped + jobs.count
    job.strand.readyJob = job
    jobs.append(job)
    count += 1
  }

  /// Looking at a few keeps many jobs linear. Later ones move up as these run.
  func oldest(_ limit: Int) -> [Job] {
    var (found, index) = ([Job](), start)
    while index < jobs.count, found.count < limit, index - start < max(limit, 256) {
      if let job = jobs[index] { found.append(job) }
      index += 1
    }
    return found
  }

  var all: [Job] { jobs.compactMap { $0 } }

  mutating func remove(_ job: Job) {
    jobs[job.readyIndex - dropped] = nil
    job.strand.readyJob = nil
    count -= 1
    while jobs.count > start, jobs[jobs.count - 1] == nil { jobs.removeLast() }
    while start < jobs.count, jobs[start] == nil { start += 1 }
    guard start > count + 64 else { return }
    jobs.removeFirst(start)
    (dropped, start) = (dropped + start, 0)
  }
}
