import CUnderstudySimulation
import Foundation

/// The simulation that a scheduler works for. Only the thread that has the turn calls these.
protocol SchedulerOwner: AnyObject, Sendable {
  /// Runs `body` with the task-local values by which a failure finds its test.
  func withTestContext(_ body: () -> Void)
  /// Runs a job's work on the calling thread.
  func run(_ job: Job)
  /// Fails the test, and begins to end the simulation. It is called inside a job.
  func didFail(_ cause: Scheduler.Failure)
  /// Whether time must go on although the test has returned.
  var needsTime: Bool { get }
  /// The simulation is ending, and no job or event is left. Returns whether it has added any.
  func didRunOutOfWork() -> Bool
}

/// The event loop of one simulation. It runs one job at a time, and moves time when none is ready.
///
/// The right to run is the *turn*, and at most one thread, a `Carrier`, has it. Only that thread touches
/// the scheduler's state, so there is no lock. Any other thread posts its changes to the `inbox`.
///
/// There is no thread for the loop itself. A carrier whose job has ended or blocked runs `nextJob`. It
/// runs that job if it can, and otherwise hands it, with the turn, to the thread that can: the main
/// thread, the thread on which the job is blocked, or a new one. If only something outside can help,
/// it gives the turn up, and the next post finds a thread to take it.
///
/// Sendable because the turn guards every variable, here and in its jobs, strands and lanes.
final class Scheduler: @unchecked Sendable {
  enum Failure {
    /// The goal that moves the simulation's time has failed.
    case timeline(Goal.Outcome)
    case lockCycle
    /// Code outside has blocked the main thread, and moving time cannot free it.
    case mainThreadBlocked
    case outOfThreads
  }

  /// The main thread is given back after this many jobs in a row, since other tests need it too.
  private static let mainThreadQuota = 512
  private static let count = Locked(0)

  let number: Int
  let isExplored: Bool
  weak var owner: (any SchedulerOwner)?

  let inbox = SchedulerInbox()
  let order: JobOrder
  let lanes: Lanes
  let blockedJobs = BlockedJobs()
  let goals: Goals
  let external = ExternalWork()
  /// Set once the test has returned or failed.
  var budget: StepBudget?

  /// The job that was picked for another thread, which finds it here when it gets the turn.
  private var chosenJob: Job?
  /// Jobs that go before the ready ones and that no seed reorders: the actions of events.
  private let urgentJobs = JobList()
  /// The main thread's carrier, while that is parked in a job that lends the thread to others.
  private var mainCarrier: Carrier?
  private var hasAskedForMainThread = false
  private var strandCount = 0
  private var eventStrand: Strand?
  /// Counts jobs and events. What was found out about other threads holds until it changes.
  private(set) var progress = 0
  /// How often no job has been ready.
  private var idleCount = 0

  init(choices: Choices?) {
    number = Self.count.withLock { count in
      count += 1
      return count
    }
    isExplored = choices != nil
    (order, goals) = (JobOrder(choices: choices), Goals(choices: choices))
    lanes = Lanes(order)
  }

  // MARK: The loop

  /// Moves the simulation on until a job is ready. Returns nil if it has given the turn up.
  private func nextJob(for carrier: Carrier) -> Job? {
    while inbox.deliver(progress: progress, idleCount: idleCount) {
      let stall: Stall
      if let job = takeReadyJob(for: carrier) {
        if hasThread(for: job, carrier) { return job }
        if waitForMainThread(toRun: job) { continue }
        stall = .mainThread
      } else if external.poll() {
        continue
      } else if let work = external.unfinishedWork(at: progress, blockedJobs) {
        stall = work
      } else if external.mayHavePosted && (inbox.hasPosts || external.poll()) || didBecomeIdle() {
        continue
      } else if let work = external.holdOnTime(at: progress), !goals.hasEventDueNow {
        stall = work
      } else if takeStep() || reportDeadlock() {
        continue
      } else {
        stall = .nothingToDo
      }
      if giveUpTurn(because: stall) { break }
    }
    return nil
  }

  private func takeReadyJob(for carrier: Carrier) -> Job? {
    if let job = chosenJob {
      chosenJob = nil
      return job
    }
    while true {
      if let job = urgentJobs.removeFirst() { return admit(urgent: job, on: carrier) }
      if isExplored, budget == nil, let step = goals.stepBeforeReadyWork(order, external) {
        carryOut(step)
        continue
      }
      guard let job = order.takeNext() else { return nil }
      if admit(job) { return job }
    }
  }

  /// Returns false if the job must wait after all.
  private func admit(_ job: Job) -> Bool {
    if let blocked = job.blocked, blocked.carrier.blocked !== blocked {
      // The main thread is in an inner run loop, which must end first.
      lanes.lend(blocked)
      (job.blocked, blocked.isQueued) = (nil, false)
      return false
    }
    if let budget, !budget.allows(job, lanes) { return false }
    let isAdmitted = lanes.advance(job)
    if let previous = job.previousStep {
      job.previousStep = nil
      lanes.finish(previous)
    }
    order.log(job, isAdmitted: isAdmitted)
    return isAdmitted
  }

  /// An event's action may run on any thread, and changing threads costs more than most actions do.
  private func admit(urgent job: Job, on carrier: Carrier) -> Job {
    guard carrier.isMain, job.blocked == nil, carrier.canRunJobs, lanes.isMainThreadFree else {
      return job
    }
    lanes.assign(job, to: lanes.mainThread)
    _ = lanes.advance(job)
    return job
  }

  private func didBecomeIdle() -> Bool {
    idleCount += 1
    order.didBecomeIdle()
    return goals.didBecomeIdle()
  }

  /// Resumes a goal that is reached, or moves time to the next event. Returns false if there is neither.
  private func takeStep() -> Bool {
    guard let step = goals.nextStep(movesFreely: budget == nil || owner?.needsTime == true) else {
      return false
    }
    carryOut(step)
    return true
  }

  private func carryOut(_ next: (goal: Goal, step: Goal.Step)) {
    progress += 1
    switch next.step {
    case .fire(let event):
      budget?.chargeEvent()
      guard let action = event.action else { return }
      if event.options.has(.neverBlocks) {
        action()
      } else if event.options.has(.onMain) {
        add(Job(.event, of: strandOfEvents, body: action), to: lanes.mainThread)
      } else {
        runFirst(action)
      }
    case .discard(let event): runFirst { withExtendedLifetime(event) {} }
    case .reconcile:
      runFirst { [goals, goal = next.goal] in
        goal.reconcile()
        goals.isReconciled = true
      }
    case .end(let outcome):
      if !goals.finish(next.goal, as: outcome), budget == nil { fail(.timeline(outcome)) }
    case .noEvent: break
    }
  }

  /// Gives up the oldest wait once no thread outside can end any. Returns false until then.
  private func reportDeadlock() -> Bool {
    if budget != nil, owner?.didRunOutOfWork() == true { return true }
    guard let timeout = external.deadlock(at: progress, isOver: budget != nil),
      let giveUp = goals.giveUpOldestWait(after: timeout, includingTest: budget == nil)
    else { return false }
    runFirst { [weak self] in
      if let outcome = giveUp() { self?.owner?.didFail(.timeline(outcome)) }
    }
    return true
  }

  // MARK: Threads

  /// Runs jobs for as long as the carrier has the turn. If its own job is `blocked`, it parks in
  /// between, and returns when that job goes on.
  private func serve(as carrier: Carrier, until blocked: BlockedJob?) {
    while !carrier.hasLeft {
      if let blocked, blocked.isWoken { queueReturn(of: blocked) }
      if let job = nextJob(for: carrier) {
        if let blocked, job.blocked === blocked {
          job.blocked = nil
          return
        }
        if canRun(job, on: carrier) {
          run(job, on: carrier)
          if let blocked, blocked.lending == .untilQueueHasRun, job.lane?.queue != nil {
            wake(blocked)
          }
          continue
        }
        handTurnOver(with: job)
      }
      guard blocked != nil else { return }
      carrier.park()
    }
  }

  private func run(_ job: Job, on carrier: Carrier) {
    progress += 1
    goals.isReconciled = false
    carrier.run(job)
    // A task that moves from actor to actor keeps the first until it is in the next one's queue.
    if !carrier.hasLeft, !job.isContinued { lanes.finish(job) }
    if !carrier.hasLeft, case .task(let task) = job.work, task.isAway { external.expect(task) }
  }

  private func canRun(_ job: Job, on carrier: Carrier) -> Bool {
    job.blocked == nil && job.isOnMain == carrier.isMain && carrier.canRunJobs
  }

  /// Only the main thread can be lacking, since another test may be using it.
  private func hasThread(for job: Job, _ carrier: Carrier) -> Bool {
    guard job.isOnMain, job.blocked == nil, mainCarrier == nil else { return true }
    return carrier.isMain && carrier.jobCount < Self.mainThreadQuota
  }

  private func handTurnOver(with job: Job) {
    chosenJob = job
    if let parked = job.blocked?.carrier ?? (job.isOnMain ? mainCarrier : nil) {
      inbox.pass(to: parked)
      parked.unpark()
    } else {
      startCarrier()
    }
  }

  /// Returns true if it has found something else to do meanwhile.
  private func waitForMainThread(toRun job: Job) -> Bool {
    if !hasAskedForMainThread {
      hasAskedForMainThread = true
      MainMailbox.post { [self] in serveOnMainThread() }
    }
    guard external.isMainThreadBlockedForGood(at: progress), !blockedJobs.isEmpty else {
      chosenJob = job
      return false
    }
    // Code outside has blocked the main thread for good. It can only be waiting for a lock or a queue
    // that one of the blocked jobs holds, so time moves on without it, as it really would.
    order.holdBack(job)
    if let step = goals.nextEventOfAnyGoal() { carryOut(step) } else { fail(.mainThreadBlocked) }
    return true
  }

  private func serveOnMainThread() {
    let carrier = Carrier(of: self, isMain: true)
    guard inbox.takeTurn(for: carrier) else { return post(didGetMainThread) }
    didGetMainThread()
    carrier.attach { serve(as: carrier, until: nil) }
  }

  private func didGetMainThread() {
    (hasAskedForMainThread, external.hasMainThreadStayedBlocked) = (false, false)
  }

  /// Has a thread from the pool take the turn, which the caller has or has reserved.
  private func startCarrier() {
    let carrier = Carrier(of: self, isMain: false)
    inbox.pass(to: carrier)
    let work: @Sendable () -> Void = { [self] in carrier.attach { serve(as: carrier, until: nil) } }
    guard !CarrierThread.run(work) else { return }
    inbox.add { self.fail(.outOfThreads) }
    SystemQueue(DispatchQueue(label: "Understudy.LastResort")).async(work)
  }

  /// Returns false if a post has come meanwhile.
  private func giveUpTurn(because stall: Stall) -> Bool {
    inbox.giveUpTurn(
      Standstill(
        reason: stall, needsPolling: external.needsPolling, hasBlockedJobs: !blockedJobs.isEmpty,
        hasTaskRunningAway: external.hasTaskRunningAway))
  }

  // MARK: Calls from any thread

  /// Whether the caller's thread has the turn.
  var hasTurn: Bool {
    us_this_thread().pointee.scheduler == Unmanaged.passUnretained(self).toOpaque()
  }

  /// Makes a change to the state: now if the caller has the turn, and otherwise before the next job.
  ///
  /// The change must not block, and must not run or release the user's code.
  func perform(_ change: @escaping () -> Void) { hasTurn ? change() : post(change) }

  func post(_ change: @escaping () -> Void) { if inbox.add(change) { startCarrier() } }

  /// Starts the loop. Until then the thread that made the scheduler has the turn.
  func open() { startCarrier() }

  /// Keeps a place among the ready jobs for a thread that will call `enter`.
  func invite(_ carrier: Carrier, by parent: Strand?) -> BlockedJob {
    let job = Job(.inPlace, of: Strand("thread", parent: parent))
    let invitation = BlockedJob(job, on: carrier, for: .turn)
    carrier.push(invitation)
    perform { [self] in
      enroll(job.strand)
      if carrier.isMain { lanes.assign(job, to: lanes.mainThread) }
      blockedJobs.add(invitation)
      wake(invitation)
    }
    return invitation
  }

  /// Waits for the turn, on the invited thread. Returns false if the simulation has stopped it instead.
  func enter(_ invitation: BlockedJob) -> Bool {
    let carrier = invitation.carrier
    carrier.park()
    serve(as: carrier, until: invitation)
    guard !carrier.hasLeft else { return false }
    didReturn(invitation)
    carrier.begin(invitation.job)
    return !invitation.isStopped
  }

  // MARK: Calls from the thread that has the turn

  /// Gives a new strand its number.
  func enroll(_ strand: Strand) {
    strandCount += 1
    strand.number = strandCount
  }

  /// - Parameters:
  ///   - job: What to run.
  ///   - lane: Its actor or queue, or nil for the global pool.
  ///   - isQueued: Whether the real runtime would have it in that lane's queue already. A task that is
  ///     only on its way there may be delayed for any time, and so can be overtaken.
  func add(_ job: Job, to lane: Lane?, isQueued: Bool = true) {
    if let lane { lanes.assign(job, to: lane) }
    if !isQueued || lanes.advance(job) { order.add(job) }
  }

  /// Runs work as a job, before the ready ones.
  func runFirst(_ work: @escaping () -> Void) {
    urgentJobs.append(Job(.event, of: strandOfEvents, body: work))
  }

  /// Runs the other jobs until the caller's is woken, or its thread has left the simulation.
  func block(_ blocked: BlockedJob) {
    let carrier = blocked.carrier
    carrier.push(blocked)
    blockedJobs.add(blocked)
    if blocked.lending != .nothing {
      mainCarrier = carrier
      lanes.lend(blocked)
    }
    if case .turn = blocked.obstacle {
      wake(blocked)
    } else {
      order.didStopRunning()
      if budget == nil, blockedJobs.isInCycle(blocked) { fail(.lockCycle) }
    }
    if carrier.isBorrowed { inbox.noteParked(carrier) }
    serve(as: carrier, until: blocked)
    if !carrier.hasLeft { didReturn(blocked) }
  }

  func wake(_ blocked: BlockedJob) {
    guard !blocked.isWoken else { return }
    blocked.isWoken = true
    blockedJobs.didWake(blocked)
    queueReturn(of: blocked)
  }

  /// Wakes the oldest job that waits for a key, or all. Returns whether there was any.
  @discardableResult
  func wake(_ key: UnsafeRawPointer, all: Bool) -> Bool {
    var hasWoken = false
    while all || !hasWoken, let blocked = blockedJobs.first(for: key) {
      wake(blocked)
      hasWoken = true
    }
    return hasWoken
  }

  /// Gives a blocked job the turn next, only so that its thread gets out of the simulation.
  func stop(_ blocked: BlockedJob) {
    forget(blocked)
    (blocked.isStopped, blocked.job.blocked) = (true, blocked)
    urgentJobs.append(blocked.job)
  }

  /// Forgets a blocked job whose thread is sent away.
  func forget(_ blocked: BlockedJob) {
    if !blocked.isWoken { blockedJobs.didWake(blocked) }
    (blocked.isWoken, blocked.isQueued) = (true, true)
    order.remove(blocked.job)
    lanes.withdraw(blocked.job)
    blockedJobs.remove(blocked)
  }

  /// Ends the job of a thread that brought its own, and gives the turn up for good.
  func leave(_ carrier: Carrier) {
    guard !carrier.hasLeft else { return }
    if let job = carrier.end() { lanes.finish(job) }
    serve(as: carrier, until: nil)
  }

  func fail(_ cause: Failure) { runFirst { [weak self] in self?.owner?.didFail(cause) } }

  private func queueReturn(of blocked: BlockedJob) {
    guard !blocked.isQueued else { return }
    (blocked.isQueued, blocked.job.blocked) = (true, blocked)
    if lanes.advance(blocked.job) { order.add(blocked.job) }
  }

  private func didReturn(_ blocked: BlockedJob) {
    progress += 1
    goals.isReconciled = false
    blockedJobs.remove(blocked)
    blocked.carrier.pop()
    if blocked.carrier.isMain, blocked.carrier.blocked == nil { mainCarrier = nil }
  }

  /// Its number is zero, which keeps it out of reports.
  private var strandOfEvents: Strand {
    if let eventStrand { return eventStrand }
    let strand = Strand("an event's action", parent: nil)
    eventStrand = strand
    return strand
  }
}
