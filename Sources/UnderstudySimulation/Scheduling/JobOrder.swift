/// Decides which ready job runs next. Only the thread that has the turn uses it.
///
/// In the plain order a strand goes on until it waits or yields, and then the oldest job runs.
final class JobOrder {
  /// What has happened since the work was last idle, for the report of a loop that never ends.
  struct BusySpell {
    var jobs = 0
    var taskYields = 0
    /// The strand that ran last, and where a job last ended its time slice.
    fileprivate var strand: Strand?
    fileprivate var lastYield: [CodeAddress]?

    var places: [CodeAddress] { (lastYield ?? []) + (strand?.trail?.lastSeen ?? []) }
  }

  /// A ready job waits for at most this many others, so that no loop of awaits can starve it.
  private static let patience = 200
  /// A seed picks among the oldest few, which keeps the cost of many jobs linear.
  private static let candidateLimit = 16

  /// How many jobs have been taken.
  private(set) var count = 0
  /// The steps of an explored run, until its test has returned.
  private(set) var steps: StepLog?
  private(set) var busy = BusySpell()

  private let ready = JobList()
  /// Jobs that are ready, but wait until no other is.
  private let heldBack = JobList()
  /// The strand that ran last, unless it has waited or yielded.
  private var runningStrand: Strand?
  private var picker: OrderPicker?
  /// What the plain order would have run in place of the job that was taken last.
  private var overtaken: Strand?

  init(choices: Choices?) {
    guard let choices else { return }
    (picker, steps) = (OrderPicker(choices), StepLog())
  }

  var hasReadyJob: Bool { ready.first != nil || heldBack.first != nil }

  func add(_ job: Job) {
    job.readySince = count
    job.strand.readyJob = job
    ready.append(job)
  }

  func remove(_ job: Job) {
    guard let list = job.list, list === ready || list === heldBack else { return }
    list.remove(job)
    job.strand.readyJob = nil
  }

  func takeNext() -> Job? {
    if ready.first == nil { while let job = heldBack.removeFirst() { add(job) } }
    guard let oldest = ready.first else { return nil }
    var job = oldest
    let isOverdue = count - oldest.readySince >= Self.patience
    if let own = runningStrand?.readyJob, !isOverdue || own.strand.steps < Self.patience {
      job = own
    }
    overtaken = nil
    if let picker, ready.count > 1, !isOverdue {
      let picked = picker.pick(from: candidates(beginningWith: job), now: count)
      if picked !== job { (overtaken, job) = (job.strand, picked) }
    }
    ready.remove(job)
    job.strand.readyJob = nil
    job.strand.steps += 1
    (count, runningStrand) = (count + 1, job.strand)
    (busy.jobs, busy.strand) = (busy.jobs + 1, job.strand)
    return job
  }

  /// Notes the job that was taken last. One that must still wait for its lane shows only as a switch.
  func log(_ job: Job, isAdmitted: Bool) {
    if let steps, isAdmitted || overtaken != nil { steps.add(job, before: overtaken) }
  }

  /// Lets the other ready jobs go before the strand that is running.
  func didStopRunning() { runningStrand = nil }

  /// - Parameter places: Where the strand is, if that is known, or nil if it has called `Task.yield()`.
  func didYield(at places: [CodeAddress]?) {
    runningStrand = nil
    if places == nil {
      busy.taskYields += 1
    } else if places?.isEmpty == false {
      busy.lastYield = places
    }
  }

  func didBecomeIdle() { (runningStrand, busy) = (nil, BusySpell()) }

  func holdBack(_ job: Job) { heldBack.append(job) }

  func holdBackReadyJobs() {
    while let job = ready.removeFirst() {
      job.strand.readyJob = nil
      heldBack.append(job)
    }
  }

  /// Goes on in the plain order, and returns the steps so far.
  func stopExploring() -> StepLog? {
    defer { (picker, steps) = (nil, nil) }
    return steps
  }

  private func candidates(beginningWith plain: Job) -> [Job] {
    var (jobs, next) = ([plain], ready.first)
    while let job = next, jobs.count < Self.candidateLimit {
      if job !== plain { jobs.append(job) }
      next = ready.job(after: job)
    }
    return jobs
  }
}
