/// Decides which ready job runs next. Use it with the scheduler's lock held.
///
/// In the plain order a strand goes on until it waits or yields, and then the oldest job runs.
struct JobOrder {
  /// A ready job waits for at most this many others, so that no loop can starve it.
  private static let patience = 200

  private(set) var ready = ReadyJobs()
  /// How many jobs have run.
  private(set) var count = 0
  /// The strand that ran last, unless it has yielded.
  var lastStrand: Strand?
  /// Both are nil outside exploration, and once the run has ended.
  var picker: OrderPicker?
  var log: StepLog?

  init(choices: Choices?) {
    picker = choices.map(OrderPicker.init)
    log = choices.map { _ in StepLog() }
  }

  mutating func add(_ job: Job) {
    job.readySince = count
    ready.append(job)
  }

  /// Takes out the next job. `overtaken` is what the plain order would have run, if that is another.
  mutating func takeNext() -> (job: Job, overtaken: Strand?)? {
    var jobs = ready.oldest(picker == nil ? 1 : 16)
    guard let oldest = jobs.first else { return nil }
    let isOverdue = count - oldest.readySince >= Self.patience
    if let next = lastStrand?.readyJob, next !== oldest,
      !isOverdue || next.strand.steps < Self.patience
    {
      jobs.removeAll { $0 === next }
      jobs.insert(next, at: 0)
    }
    let index = jobs.count > 1 && !isOverdue ? picker?.pick(from: jobs, now: count) ?? 0 : 0
    ready.remove(jobs[index])
    count += 1
    jobs[index].strand.steps += 1
    lastStrand = jobs[index].strand
    return (jobs[index], index > 0 ? jobs[0].strand : nil)
  }
}
