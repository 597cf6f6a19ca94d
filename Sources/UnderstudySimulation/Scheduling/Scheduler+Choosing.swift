// Which ready job runs next. Call all of these with the lock held.
extension Scheduler {
  /// A ready job waits for at most this many others, so that no loop can starve it.
  private static let patience = 200

  /// In the plain order a task goes on until it waits or yields, and then the oldest job runs.
  func takeJob() -> Job? {
    guard ready.count > 0 else { return nil }
    guard jobCount < lastJob ?? .max else { return takeNeededJob() }
    var jobs = ready.candidates(limit: isExplored ? 16 : 1, withoutMain: blocked.holdsMain)
    guard let oldest = jobs.first else { return nil }
    if let job = jobs.first(where: { $0.strand === driver }) { return take(job) }

    let isOverdue = jobCount - oldest.readySince >= Self.patience
    if isOverdue, lastStrand?.steps ?? 0 >= Self.patience { return take(oldest) }
    if let next = ready.continuation(of: lastStrand), !(next.isOnMain && blocked.holdsMain) {
      jobs.removeAll { $0 === next }
      jobs.insert(next, at: 0)
    }
    guard jobs.count > 1, !isOverdue, lastJob == nil,
      let index = picker?.pick(from: jobs, now: jobCount), index > 0
    else { return take(jobs[0]) }
    return take(jobs[index], before: jobs[0].strand)
  }

  /// - Parameter overtaken: What the plain order would have run, if this is a switch.
  func take(_ job: Job, before overtaken: Strand? = nil) -> Job {
    ready.remove(job)
    jobCount += 1
    busy.jobs += 1
    job.strand.steps += 1
    lastStrand = job.strand
    (job.strand as? SimulatedTask)?.isReady = false
    if job.strand !== driver, lastJob == nil { log?.add(job, before: overtaken) }
    return job
  }

  /// A task that yields lets the others go first.
  func didYield() {
    busy.yields += 1
    lastStrand = nil
  }

  /// What still runs once the leftovers of a finished run have had their time.
  private func takeNeededJob() -> Job? {
    ready.first { $0.strand === driver || $0.isNeededByOthers }.map { take($0) }
  }
}
