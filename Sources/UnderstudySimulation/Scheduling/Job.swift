/// The next step of a strand.
///
/// It first takes its lane and each lane that this one targets, and is then ready. It keeps them until
/// it has ended, also while it blocks. Sendable because the scheduler's turn guards its variables.
final class Job: @unchecked Sendable {
  enum Work {
    case task(SimulatedTask)
    /// The queue is nil for what the main run loop runs.
    case block(on: SystemQueue?)
    /// The action of an event, or work of the simulation's own that may call the user's code.
    case event
    /// Code that is already on a thread's stack, and only waits for its turn.
    case inPlace
  }

  let work: Work
  let strand: Strand
  /// The code of a block or an event. It is released as part of the job.
  var body: (() -> Void)?
  /// Its actor or queue. Nil for the global pool.
  var lane: Lane?
  /// The first of its lanes that it does not hold yet.
  var awaitedLane: Lane?
  /// Whether the last of its lanes is the main thread. It is known once the job has them all.
  var isOnMain = false
  var isBarrier = false
  /// Its place in an actor's queue.
  var priority = 0
  /// Where `sync` was called for it.
  var callers: CallStack?
  /// Set while it returns from a wait, to the thread that it blocked.
  var blocked: BlockedJob?
  /// The job whose actor its task still holds, and whether a later job holds this one's in that way.
  var previousStep: Job?
  var isContinued = false
  /// What must happen outside the simulation if it never runs, because real work waits for it.
  var ifDropped: (() -> Void)?
  /// How many jobs had run when it became ready.
  var readySince = 0

  fileprivate var next: Job?
  fileprivate unowned(unsafe) var previous: Job?
  fileprivate(set) unowned(unsafe) var list: JobList?

  init(_ work: Work, of strand: Strand, body: (() -> Void)? = nil) {
    (self.work, self.strand, self.body) = (work, strand, body)
  }

  /// Runs the body, and releases it.
  func runBody() {
    let body = body
    self.body = nil
    body?()
  }
}

/// A queue of jobs, from which any can be removed in constant time. A job is in at most one.
final class JobList {
  private(set) var first: Job?
  private(set) unowned(unsafe) var last: Job?
  private(set) var count = 0

  // Releasing the first job would release the others recursively, and could use up the stack.
  deinit { while removeFirst() != nil {} }

  func job(after job: Job) -> Job? { job.next }
  func job(before job: Job) -> Job? { job.previous }

  func append(_ job: Job) { insert(job, after: last) }

  /// With no `previous`, the job becomes the first.
  func insert(_ job: Job, after previous: Job?) {
    let next = previous == nil ? first : previous?.next
    (job.previous, job.next, job.list) = (previous, next, self)
    if let previous { previous.next = job } else { first = job }
    if let next { next.previous = job } else { last = job }
    count += 1
  }

  func remove(_ job: Job) {
    let (previous, next) = (job.previous, job.next)
    if let previous { previous.next = next } else { first = next }
    if let next { next.previous = previous } else { last = previous }
    (job.previous, job.next, job.list) = (nil, nil, nil)
    count -= 1
  }

  func removeFirst() -> Job? {
    guard let job = first else { return nil }
    remove(job)
    return job
  }
}
