import CUnderstudySimulation

/// Ends a simulation so that a test which passes leaves the process as a real run could have left it.
///
/// 1. The test has returned. The work that is ready runs, its tasks are cancelled, and the present
///    instant runs until it is idle. Failures up to here count.
/// 2. Time goes on only while the simulation holds something, such as a job that has begun or a lock.
///    That is bounded, is still sealed, and fails no test.
/// 3. The rest stays as it is. It is not started, not handed to the real runtime, and not released.
///
/// Only a test that has failed has its blocked jobs unwound, so that other tests get their locks back.
/// Sendable because the scheduler's turn guards its variables.
final class Ending: @unchecked Sendable {
  enum Outcome: Sendable {
    /// The body has returned or thrown. `waiting` lists the work that even cancelling did not end.
    case finished(waiting: String?)
    case cancelled
    case failed(String)
  }

  private enum Stage: Comparable { case running, finishing, cancelling, draining, ended }

  /// What a strand may do before it is cancelled. It is generous, since that work can still fail the test.
  private static let stepsToFinish = 10_000
  /// What a strand may do in each later stage. One that needs more ignores its cancellation.
  private static let stepsToCleanUp = 1000
  /// How many events may fire in the second stage, and how many more for each job that is blocked then.
  private static let events = (base: 1000, perBlockedJob: 10)

  /// The steps of an explored run up to its end. They keep the simulation alive, so `didEnd` takes them.
  var taskOrder: TaskColumns?
  /// Called once, on the thread that has the turn.
  var didEnd: ((Outcome) -> Void)?
  private let testRun = TestRun.scoped
  private var stage = Stage.running
  private var outcome: Outcome?
  private var hasBodyReturned = false
  private var tasksOfStatics: [(task: SimulatedTask, actor: UnsafeMutableRawPointer)] = []
  private var sweeps = SweepSchedule()

  /// A singleton whose worker the end cancels would stay without one, so it is initialized again.
  func didStart(_ task: SimulatedTask, onStaticActor actor: UnsafeMutableRawPointer) {
    if sweeps.isDue(at: tasksOfStatics.count) {
      tasksOfStatics.removeAll { $0.task.handle == nil }
    }
    tasksOfStatics.append((task, actor))
  }

  // MARK: The first stage

  /// Returns false if the run had already been stopped.
  func bodyDidReturn(_ world: World) -> Bool {
    hasBodyReturned = true
    guard stage == .running else { return false }
    let scheduler = world.scheduler
    (stage, outcome, scheduler.external.holdsTime) = (.finishing, .finished(waiting: nil), false)
    beginStage(in: scheduler, steps: Self.stepsToFinish, keepsLanes: true)
    whenIdle(scheduler) { [self] in cancel(world) }
    return true
  }

  /// Call it inside a job.
  func fail(_ message: String, _ world: World) {
    if case .failed = outcome { return }
    // An exploration must see this before whatever the cancelled work goes on to fail with.
    if world.timeline.choices != nil { world.timeline.reporter.fail(message) }
    stop(as: .failed(message), world)
  }

  /// Call it inside a job.
  func stop(as new: Outcome, _ world: World) {
    guard stage < .ended else { return }
    if case .cancelled = new, outcome != nil { return }
    outcome = new
    cancel(world)
  }

  private func cancel(_ world: World) {
    guard stage < .cancelling else { return }
    let scheduler = world.scheduler
    (stage, scheduler.external.holdsTime) = (.cancelling, false)
    taskOrder = scheduler.order.stopExploring().map {
      TaskColumns(log: $0, outsideWork: scheduler.external.notes.sorted())
    }
    beginStage(in: scheduler, steps: Self.stepsToCleanUp, keepsLanes: false)
    testRun?.beginWindingDown()
    whenIdle(scheduler) { [self] in drain(world) }
    for (task, actor) in tasksOfStatics where task.handle != nil { us_remake_static_of(actor) }
    world.tasks.cancelAll()
    _ = testRun?.cancelWaits()
  }

  // MARK: The second stage

  private func drain(_ world: World) {
    let scheduler = world.scheduler
    if !us_has_hook() { fail(Tasks.hookIsTaken, world) }
    if case .finished = outcome { outcome = .finished(waiting: workThatWaitsForEver(in: world)) }
    stage = .draining
    world.testContext.mute()
    let events = Self.events.base + Self.events.perBlockedJob * scheduler.blockedJobs.all.count
    beginStage(in: scheduler, steps: Self.stepsToCleanUp, events: events, keepsLanes: false)
    // A goal of its own forgets how many events the test has fired.
    scheduler.goals.background = world.timeline.goal { false }
  }

  func needsTime(_ world: World) -> Bool {
    stage >= .draining && world.scheduler.budget?.eventsLeft ?? 0 > 0 && world.holdsSomething
  }

  private func workThatWaitsForEver(in world: World) -> String? {
    let scheduler = world.scheduler
    guard scheduler.isExplored, world.tasks.count > 0, scheduler.budget?.hasRefusedJob == false,
      scheduler.external.notes.isEmpty, scheduler.external.awaitsWorkAway
    else { return nil }
    // An event that is still to come may be what would have woken it.
    return world.timeline.pendingCount == 0 ? DeadlockReport.list(in: world) : nil
  }

  // MARK: The third stage

  /// Returns whether there is more for the loop to do.
  func didRunOutOfWork(_ world: World) -> Bool {
    guard stage >= .draining else { return false }
    let scheduler = world.scheduler
    for job in scheduler.budget?.takeRefusedJobs() ?? [] { drop(job) }
    if let blocked = scheduler.blockedJobs.sorted.first(where: mustGetOut) {
      if case .finished = outcome, blocked.carrier.isBorrowed, stage < .ended {
        scheduler.runFirst { [self] in fail(DeadlockReport.mainThreadLeftBlocked(in: world), world)
        }
      } else {
        if !blocked.carrier.isExternal {
          world.holdings.returnPermits(ofStrand: blocked.job.strand.number)
        }
        scheduler.stop(blocked)
      }
      return true
    }
    scheduler.blockedJobs.all.forEach(LeftoverThreads.keep)
    guard stage < .ended else {
      announceEnd()
      return false
    }
    stage = .ended
    scheduler.runFirst { [self] in close(world) }
    return true
  }

  private func mustGetOut(_ blocked: BlockedJob) -> Bool {
    guard blocked.carrier.blocked === blocked else { return false }
    if case .finished = outcome { return blocked.carrier.isBorrowed || blocked.carrier.isExternal }
    return true
  }

  private func close(_ world: World) {
    let scheduler = world.scheduler
    // The test goes on, so what is left of its own closure must not.
    scheduler.budget?.refusesAll = !hasBodyReturned
    scheduler.inbox.noteEnd()
    tasksOfStatics = []
    scheduler.lanes.takeWaitingJobs().forEach(drop)
    world.tasks.end(mayGoOn: hasBodyReturned)
    // The end drops the events, and so would drop those of any job that a seed let begin meanwhile.
    withoutSwitchingJobs(world.end)
    scheduler.external.forgetAll()
    // What the mocks have released may have started work, which must not run beside the next test.
    if !scheduler.order.hasReadyJob { announceEnd() }
  }

  private func announceEnd() {
    guard let didEnd = didEnd.take() else { return }
    RealWork.run { didEnd(outcome ?? .cancelled) }
  }

  private func drop(_ job: Job) {
    // Releasing what it has captured could run a `deinit` that counts on it to have run.
    _ = Unmanaged.passRetained(job)
    if let ifDropped = job.ifDropped.take() { return RealWork.run(ifDropped) }
    guard case .block(let queue?) = job.work, queue.isSuspended, let body = job.body else { return }
    withBlock(body) { us_leave_behind($0, queue.pointer, job.isBarrier, nil, false) }
  }

  // MARK: Details

  private func beginStage(in scheduler: Scheduler, steps: Int, events: Int = 0, keepsLanes: Bool) {
    let budget = scheduler.budget ?? StepBudget()
    scheduler.budget = budget
    budget.beginStage(steps: steps, events: events, keepsLanes: keepsLanes).forEach(
      scheduler.order.add)
  }

  private func whenIdle(_ scheduler: Scheduler, _ action: @escaping () -> Void) {
    scheduler.goals.whenIdle { scheduler.runFirst(action) }
  }
}
