/// Bounds the work that goes on once the test has returned or failed, since some of it never stops.
///
/// Each strand may take a number of steps in each stage of the ending. A new strand goes on from its
/// parent's count, so that a block which keeps submitting itself is one long strand. A job that is over
/// its limit is set aside, and the rest goes on.
final class StepBudget {
  /// A bound on all jobs together, for work that keeps splitting itself.
  private static let jobLimit = 200_000
  /// A time slice costs as much as this many steps, because it is much longer than most.
  static let costOfTimeSlice = 10

  /// How many more events may fire.
  private(set) var eventsLeft = 0
  /// Whether a job has been refused in this stage.
  var hasRefusedJob: Bool { !setAside.isEmpty }
  /// Set once the test's function has been given up, and its tasks must never run again.
  var refusesAll = false

  private var stage = 0
  private var stepsPerStrand = 0
  private var jobsLeft = jobLimit
  private var keepsLanes = true
  private var setAside: [Job] = []

  /// Begins a stage. Returns the jobs that the last one set aside and that may go on now.
  ///
  /// - Parameters:
  ///   - steps: What each strand may take.
  ///   - events: How many events may fire.
  ///   - keepsLanes: Whether a job that is set aside keeps its place, because it will get another chance.
  func beginStage(steps: Int, events: Int = 0, keepsLanes: Bool) -> [Job] {
    defer {
      (stage, stepsPerStrand, eventsLeft, self.keepsLanes) = (stage + 1, steps, events, keepsLanes)
    }
    guard self.keepsLanes else { return [] }
    defer { setAside = [] }
    return setAside
  }

  func chargeEvent() { eventsLeft -= 1 }

  func allows(_ job: Job, _ lanes: Lanes) -> Bool {
    let strand = job.strand
    if strand.budget.stage != stage { strand.budget = (stage, 0) }
    strand.budget.steps += 1
    jobsLeft -= 1
    let isWithinLimits = strand.budget.steps <= stepsPerStrand || strand.number == 0
    if isWithinLimits, jobsLeft > 0, !refusesAll { return true }
    if !keepsLanes, job.blocked == nil { lanes.drop(job) }
    if keepsLanes || job.blocked == nil { setAside.append(job) }
    return false
  }

  /// Takes out the jobs that will never run.
  func takeRefusedJobs() -> [Job] {
    defer { setAside = [] }
    return setAside
  }
}
