import CUnderstudySimulation
import Foundation

/// The simulation that a scheduler works for.
protocol SchedulerOwner: AnyObject, Sendable {
  /// Runs `body` with the task-local values by which failures find their test.
  func withTestContext(_ body: () -> Void)
  /// Runs a job's work on the calling thread.
  func perform(_ job: Job)
  /// Whether work is under way that the scheduler cannot see. Called with its lock held.
  var hasUnseenWork: Bool { get }
  /// Whether an event is due now, for which time need not move. Called with the lock held.
  var hasEventDueNow: Bool { get }
  /// No job is ready, and nobody waits for idle.
  func didRunDry()
  /// Only something outside can make a job ready or the work idle. Called with the lock held.
  func didStall()
  func didFindCycle()
  func didRunOutOfThreads()
}

/// Runs the jobs of one simulation, one at a time, and so knows when they are idle.
///
/// The right to run is the *turn*, and one carrier holds it. That carrier takes the next job, and
/// either runs it or hands it, with the turn, to a thread that can: the main one, the one on which
/// the job is blocked, or a new one. A carrier whose job blocks does the same, and then parks.
/// When nothing is ready nobody holds the turn, until `change` finds that something is.
///
/// Sendable because `lock` guards every variable, here and in its carriers, strands and jobs.
final class Scheduler: @unchecked Sendable {
  enum Phase: Comparable {
    /// Other simulations go first.
    case waiting
    case running
    /// The test has returned, and its tasks are cancelled.
    case windingDown
    /// Only the blocked jobs still get the turn, to be unwound.
    case unwinding
    /// Its turn is over. A leftover that the test wakes later still runs, but can wait only for a queue.
    case closed
  }

  /// What a watcher needs to know.
  struct Status {
    let phase: Phase
    let holder: Carrier?
    /// Grows with each job and each idle moment.
    let progress: Int
    let idleCount: Int
    let isPolling: Bool
    let isAwaitingIdle: Bool
    let hasTaskRunningAway: Bool
    let hasWorkAway: Bool
    let realWork: String?
  }

  /// Where a simulation cannot reach the system's own queues, the whole process must be quiet too.
  #if REACHES_LIBRARIES
    static let seesAllQueues = true
  #else
    static let seesAllQueues = false
  #endif

  private static let count = Locked(0)

  let number: Int
  let isExplored: Bool
  weak var owner: (any SchedulerOwner)?

  private let lock = Locked(())
  private var phase = Phase.waiting
  private var holder: Carrier?
  /// The main thread's carrier, while that has a job on its stack.
  private var mainCarrier: Carrier?
  private var order: JobOrder
  private var lanes = Lanes()
  private var waiters = Waiters()
  private var outside = OutsideWork()
  private var steps: [Job] = []
  private var idleQuestions: [@Sendable () -> Void] = []
  private var strandCount = 0
  /// The strand of the steps.
  private var driver: Strand?
  /// What nothing announces. Each is asked whenever no job is ready, until it returns true.
  private var polls: [() -> Bool] = []
  /// Jobs and yields since the work was last idle, and how often that has been.
  private var busy = (jobs: 0, yields: 0, idleCount: 0)
  /// Whether the owner has yet to be told that the jobs have run out.
  private var hasNews = false
  private var lastStall = -1
  private var awaitsRealWork = true
  /// While winding down, the job count at which what is left is dropped.
  private var lastJob = Int.max

  init(choices: Choices?) {
    number = Self.count.withLock { count in
      count += 1
      return count
    }
    (isExplored, order) = (choices != nil, JobOrder(choices: choices))
  }

  /// Makes a change under the lock, and then sees to it that the jobs run.
  @discardableResult
  func change<Result>(_ body: () -> Result) -> Result {
    var handOver: (() -> Void)?
    let result = lock.run {
      defer { if holder == nil { handOver = pass(nextJob(for: nil)) } }
      return body()
    }
    handOver?()
    return result
  }

  /// Reads or changes what the lock guards, where that makes no job ready.
  @discardableResult
  func locked<Result>(_ body: () -> Result) -> Result { lock.run(body) }

  // MARK: Adding work. Call these inside `change`.

  func makeStrand<Kind: Strand>(_ make: (_ number: Int) -> Kind) -> Kind {
    strandCount += 1
    return make(strandCount)
  }

  var hasEnded: Bool { phase > .running }
  var isClosed: Bool { phase == .closed }

  func path(to executor: Executor) -> [Lane] { lanes.path(to: executor) }
  func path(to queue: SystemQueue) -> [Lane] { lanes.path(to: queue) }
  func mainThreadPath() -> [Lane] { lanes.mainThreadPath() }

  /// - Parameter isQueued: Whether the real runtime would have it in its lane's queue already. A task
  ///   that is only on its way there may be held up for any time, and so can be overtaken.
  func add(_ job: Job, isQueued: Bool = true) {
    if phase >= .unwinding, !takesLeftovers, let fallback = job.fallback {
      return Self.runOutside(fallback)
    }
    guard phase < .unwinding || takesLeftovers || phase == .closed && job.waiter != nil else {
      return
    }
    if !isQueued || lanes.advance(job) { order.add(job) }
  }

  /// Lets the other ready jobs go before the strand that is running.
  func noteYield() {
    busy.yields += 1
    order.lastStrand = nil
  }

  func appendStep(_ work: @escaping () -> Void) {
    let driver = driver ?? Strand("the timeline's step", of: self, parent: nil, number: 0)
    self.driver = driver
    steps.append(Job(.step, of: driver, body: work))
  }

  func poll(_ isDone: @escaping () -> Bool) { if phase < .unwinding { polls.append(isDone) } }
  func noteOutside(_ text: String) { outside.note(text) }
  func expectAway(_ task: SimulatedTask) { outside.expect(task) }
  func noteInLog(_ task: SimulatedTask, entering executor: Executor, withinStep: Bool) {
    order.log?.note(task, entering: executor, withinStep: withinStep)
  }

  // MARK: The timeline's loops

  func addStep(_ work: @escaping @Sendable () -> Void) {
    change { phase == .closed ? Self.runOutside(work) : appendStep(work) }
  }

  func whenIdle(_ answer: @escaping @Sendable () -> Void) {
    change { phase == .closed ? Self.runOutside(answer) : idleQuestions.append(answer) }
  }

  /// Holds time still until the result is called.
  func beginRealWork(_ name: String) -> @Sendable () -> Void {
    let id = lock.run { outside.begin(name) }
    return { [self] in change { outside.end(id) } }
  }

  /// The test has returned, so no time is left to hold.
  func stopAwaitingRealWork() { change { awaitsRealWork = false } }

  func noteQuiet(at progress: Int) { change { outside.quietAt = progress } }

  // MARK: Blocking

  /// Blocks the caller's job, and lets the others run, until it is woken. It does not if `isDone`,
  /// which is asked with the lock held. Returns false if the simulation has ended.
  ///
  /// - Parameters:
  ///   - waiter: What it waits for.
  ///   - isDone: Asked once nothing that would wake it can be missed.
  ///   - work: What the thread does in place of parking. Its end wakes the job.
  func block(
    _ waiter: Waiter, unless isDone: () -> Bool = { false }, doing work: (() -> Void)? = nil
  ) -> Bool {
    let carrier = waiter.carrier
    let mustWait: Bool? = lock.run {
      guard holder === carrier else { return nil }
      guard phase < .unwinding || takesLeftovers && waiter.isForQueue else {
        return isDone() ? false : nil
      }
      if let key = waiter.key { us_watch(key) }
      guard !isDone() else {
        if let key = waiter.key { us_unwatch(key) }
        return false
      }
      register(waiter)
      if case .turn = waiter.obstacle { return wake(waiter) }
      order.lastStrand = nil
      if phase == .running, waiters.isInCycle(waiter) {
        appendStep { [owner] in owner?.didFindCycle() }
      }
      return true
    }
    guard mustWait == true else { return mustWait != nil }
    if let work {
      lock.run { pass(nextJob(for: nil)) }?()
      work()
      change { wake(waiter) }
      carrier.park()
    }
    serve(as: carrier, until: waiter)
    return !waiter.isStopped
  }

  /// Blocks until `job`, which stands for code of the caller's, has got its lanes.
  func enterLanes(of job: Job, waiter: Waiter) -> Bool {
    block(waiter) {
      guard !lanes.advance(job) else { return true }
      (job.waiter, waiter.isQueued) = (waiter, true)
      return false
    }
  }

  func leaveLanes(of job: Job) { change { finish(job) } }

  /// Whether a job could run other than the caller's.
  var hasReadyJob: Bool { lock.run { order.ready.count > 0 && phase == .running } }

  /// Wakes the oldest job that waits for a key, or all. Returns whether there was any.
  @discardableResult
  func wake(_ key: UnsafeRawPointer, all: Bool) -> Bool {
    let isFromOutside = Carrier.onThisThread?.scheduler !== self
    return change {
      var hasWoken = false
      while all || !hasWoken, let waiter = waiters.first(for: key) { hasWoken = wake(waiter) }
      if hasWoken, isFromOutside { outside.note("a thread outside ended a wait") }
      return hasWoken
    }
  }

  /// Call it inside `change`.
  @discardableResult
  func wake(_ waiter: Waiter) -> Bool {
    guard !waiter.isWoken, waiters.all[ObjectIdentifier(waiter)] != nil else { return true }
    waiter.isWoken = true
    waiters.didWake(waiter)
    queueReturn(of: waiter)
    return true
  }

  func queueWasResumed(_ address: UnsafeRawPointer) {
    change {
      lanes.queueWasResumed(id: Int(bitPattern: address))
      takeAdmitted()
      while let waiter = waiters.first(for: address) { wake(waiter) }
    }
  }

  /// The strand that is on the thread with this ID.
  func strand(onThread id: UInt64) -> Strand? {
    lock.run {
      ([holder] + waiters.all.values.lazy.map(\.carrier)).first { $0?.thread.value?.id == id }??
        .strand
    }
  }

  // MARK: Threads that bring their own work

  /// Makes a job for the thread that will call `enter`.
  func invite(_ noun: String, by parent: Strand?, isOnMain: Bool = false, isBorrowed: Bool = false)
    -> Waiter
  {
    let carrier = Carrier(of: self, isMain: isOnMain, isBorrowed: isBorrowed)
    return change {
      let job = Job(.inPlace, of: makeStrand { Strand(noun, of: self, parent: parent, number: $0) })
      if isOnMain { job.path = lanes.mainThreadPath() }
      let waiter = Waiter(carrier, job: job, for: .turn)
      waiter.isStopped = phase == .closed
      guard !waiter.isStopped else { return waiter }
      register(waiter)
      wake(waiter)
      return waiter
    }
  }

  /// Waits for the turn. Returns false if the simulation has ended instead. Call `leave` either way.
  func enter(_ invitation: Waiter) -> Bool {
    guard lock.run({ waiters.all[ObjectIdentifier(invitation)] != nil }) else { return false }
    invitation.carrier.park()
    serve(as: invitation.carrier, until: invitation)
    lock.run { invitation.carrier.job = invitation.job }
    us_this_thread().pointee.strand = invitation.job.strand.number
    return !invitation.isStopped
  }

  /// Gives up the turn for good, in the middle of a job or at its end.
  func leave(_ carrier: Carrier) {
    carrier.atEndOfJob.take()?()
    lock.run { () -> (() -> Void)? in
      guard holder === carrier else { return nil }
      if let job = carrier.job.take() { finish(job) }
      if mainCarrier === carrier { mainCarrier = nil }
      return pass(nextJob(for: nil))
    }?()
  }

  // MARK: Beginning and ending

  func open() { change { phase = max(phase, .running) } }

  /// - Parameters:
  ///   - taskCount: Each gets enough jobs to clean up. One that needs more ignores its cancellation.
  ///   - first: The step that comes before any other job.
  func windDown(taskCount: Int, first: @escaping @Sendable () -> Void) {
    change {
      (phase, order.picker, awaitsRealWork) = (max(phase, .windingDown), nil, false)
      lastJob = min(lastJob, order.count + 1000 + 100 * (taskCount + order.ready.count))
      appendStep(first)
    }
  }

  /// Stops waiting for work that is away.
  func dropLeftovers() { change { lastJob = 0 } }

  /// Unwinds the blocked jobs, drops the others, and calls `didClose` outside the simulation.
  func close(runsLeftovers: Bool, then didClose: @escaping @Sendable () -> Void) {
    let dropped = lock.run {
      defer { (phase, order, lanes, polls) = (.unwinding, JobOrder(choices: nil), Lanes(), []) }
      return (jobs: order.ready.all + lanes.waiting, polls)
    }
    for job in dropped.jobs where job.waiter == nil { job.fallback.map(Self.runOutside) }
    whenIdle { [self] in
      let late = lock.run {
        defer { (phase, outside, steps, idleQuestions) = (.closed, OutsideWork(), [], []) }
        (driver, mainCarrier, lanes, lastJob) = (nil, nil, Lanes(), runsLeftovers ? 1000 : 0)
        return steps.compactMap(\.body) + idleQuestions
      }
      late.forEach(Self.runOutside)
      RealWork.run(didClose)
    }
  }

  /// Goes on without the job that is running, which may never end.
  func abandonTurn(of carrier: Carrier) { change { if holder === carrier { holder = nil } } }

  var status: Status {
    lock.run {
      let away = holder == nil ? tasksAway() : []
      return Status(
        phase: phase, holder: holder, progress: progress, idleCount: busy.idleCount,
        isPolling: busy.yields > 100 && busy.yields * 8 > busy.jobs,
        isAwaitingIdle: !idleQuestions.isEmpty,
        hasTaskRunningAway: away.contains { $0.status?.isRunning == true },
        hasWorkAway: !away.isEmpty || owner?.hasUnseenWork == true,
        realWork: awaitsRealWork ? outside.realWork.min { $0.key < $1.key }?.value : nil)
    }
  }

  /// What a report needs.
  var record: (log: StepLog?, outsideWork: [String], waiters: [Waiter], isDry: Bool) {
    lock.run { (order.log, outside.notes.sorted(), waiters.sorted, order.ready.count == 0) }
  }

  // MARK: Serving

  /// Runs jobs for as long as the carrier has the turn. With a waiter, it parks in between, and
  /// returns when that goes on.
  private func serve(as carrier: Carrier, until waiter: Waiter?) {
    var mainJobs = 0
    while true {
      var handOver: (() -> Void)?
      let job: Job? = lock.run {
        guard holder === carrier else { return nil }
        if let waiter, waiter.isWoken { queueReturn(of: waiter) }
        let canRun = waiter == nil || waiter?.isLending == true
        let job = carrier.offer.take() ?? nextJob(for: canRun ? carrier : nil)
        if let job, let waiter, job.waiter === waiter {
          unregister(waiter, returningAs: job)
          return job
        }
        // The main thread is also given back now and then, since other tests need it.
        if let job, job.waiter == nil, canRun, job.isOnMain == carrier.isMain,
          waiter != nil || mainJobs < 512
        {
          return job
        }
        if waiter == nil, mainCarrier === carrier { mainCarrier = nil }
        handOver = pass(job)
        return nil
      }
      handOver?()
      guard let job else {
        guard waiter != nil else { return }
        carrier.park()
        continue
      }
      if let waiter, lock.run({ carrier.waiters.last !== waiter }) { return }
      if carrier.isMain { mainJobs += 1 }
      run(job, on: carrier, for: waiter)
    }
  }

  private func run(_ job: Job, on carrier: Carrier, for waiter: Waiter?) {
    let (thread, outer) = (us_this_thread(), carrier.job)
    let (outerStrand, outerEnd) = (thread.pointee.strand, carrier.atEndOfJob.take())
    lock.run { carrier.job = job }
    thread.pointee.strand = job.strand.number
    owner?.perform(job)
    carrier.atEndOfJob.take()?()
    (thread.pointee.strand, carrier.atEndOfJob) = (outerStrand, outerEnd)
    lock.run {
      carrier.job = outer
      finish(job)
      if case .task(let task) = job.work, task.isAway { outside.expect(task) }
      if let waiter, waiter.wakesAfterWork, job.path.count > 1 { wake(waiter) }
    }
  }

  // MARK: With the lock held

  /// - Parameter free: The carrier that asks, if it can run a job.
  private func nextJob(for free: Carrier?) -> Job? {
    guard phase > .waiting, phase < .closed else { return phase == .closed ? nextReadyJob() : nil }
    if phase == .unwinding,
      let waiter = waiters.all.values.first(where: { $0.carrier.waiters.last === $0 })
    {
      if !waiter.isWoken { waiters.didWake(waiter) }
      let job = Job(.inPlace, of: waiter.job.strand)
      (waiter.isWoken, waiter.isQueued, waiter.isStopped, job.waiter) = (true, true, true, waiter)
      return job
    }
    if steps.isEmpty {
      if let job = nextReadyJob() { return job }
      if !polls.isEmpty { polls = polls.filter { !$0() } }
      if let job = nextReadyJob() { return job }
      order.lastStrand = nil
      if steps.isEmpty, let work = workWhenNothingIsReady() { appendStep(work) }
      guard !steps.isEmpty else {
        if lastStall != progress { owner?.didStall() }
        lastStall = progress
        return nil
      }
    }
    // It stays on the main thread if it is there, since changing threads costs more than it does.
    let step = steps.removeFirst()
    if free?.isMain == true, lanes.isMainThreadFree, phase < .unwinding {
      step.path = lanes.mainThreadPath()
      _ = lanes.advance(step)
    }
    return step
  }

  private func nextReadyJob() -> Job? {
    while order.count < lastJob || phase == .closed, let (job, overtaken) = order.takeNext() {
      (busy.jobs, hasNews) = (busy.jobs + 1, true)
      if let waiter = job.waiter, waiter.carrier.waiters.last !== waiter {
        // The main thread is in an inner run loop, which must end first.
        lanes.release(job, keeping: waiter.keptLanes)
        (job.waiter, waiter.isQueued) = (nil, false)
        takeAdmitted()
        continue
      }
      let isAdmitted = lanes.advance(job)
      if phase == .running, isAdmitted || overtaken != nil {
        order.log?.add(job, before: overtaken)
      }
      if isAdmitted { return job }
    }
    return nil
  }

  private func workWhenNothingIsReady() -> (@Sendable () -> Void)? {
    guard !idleQuestions.isEmpty else {
      defer { hasNews = false }
      return hasNews ? { @Sendable [owner] in owner?.didRunDry() } : nil
    }
    guard isIdle else { return nil }
    (busy, hasNews) = ((0, 0, busy.idleCount + 1), true)
    defer { idleQuestions = [] }
    return { [idleQuestions] in for answer in idleQuestions { answer() } }
  }

  private var takesLeftovers: Bool { phase == .closed && order.count < lastJob }

  private var progress: Int { order.count + busy.idleCount }

  private var isIdle: Bool {
    guard phase < .unwinding, order.count < lastJob else { return true }
    guard us_has_hook() || phase > .running else { return false }
    if awaitsRealWork, !outside.realWork.isEmpty, owner?.hasEventDueNow != true { return false }
    let isQuiet = outside.quietAt == progress
    // A task may be away because it is queued behind one of the blocked jobs.
    guard tasksAway().isEmpty, owner?.hasUnseenWork != true else {
      return isQuiet && !waiters.all.isEmpty
    }
    return Self.seesAllQueues || isQuiet
  }

  private func tasksAway() -> [SimulatedTask] { outside.tasksAway().filter { !waiters.has($0) } }

  /// Gives the turn to a thread that can run the job. Call the result without the lock.
  private func pass(_ job: Job?) -> (() -> Void)? {
    holder = job?.waiter?.carrier ?? (job?.isOnMain == true ? mainCarrier : nil)
    guard let job else { return nil }
    if let parked = holder {
      parked.offer = job
      return parked.unpark
    }
    let carrier = Carrier(of: self, isMain: job.isOnMain)
    (holder, carrier.offer) = (carrier, job)
    let work: @Sendable () -> Void = { [self] in carrier.attach { serve(as: carrier, until: nil) } }
    return { [owner] in
      if carrier.isMain { return MainMailbox.post(work) }
      guard !CarrierThread.run(work) else { return }
      owner?.didRunOutOfThreads()
      Self.runOutside(work)
    }
  }

  private func register(_ waiter: Waiter) {
    waiters.add(waiter)
    waiter.carrier.waiters.append(waiter)
    guard waiter.isLending else { return }
    mainCarrier = waiter.carrier
    lanes.release(waiter.job, keeping: waiter.keptLanes)
    takeAdmitted()
  }

  private func unregister(_ waiter: Waiter, returningAs job: Job) {
    waiters.remove(waiter)
    waiter.carrier.waiters.removeLast()
    job.waiter = nil
  }

  private func queueReturn(of waiter: Waiter) {
    guard !waiter.isQueued else { return }
    (waiter.isQueued, waiter.job.waiter) = (true, waiter)
    add(waiter.job)
  }

  private func finish(_ job: Job) {
    guard phase != .unwinding else { return }
    lanes.finish(job)
    takeAdmitted()
  }

  private func takeAdmitted() {
    guard !lanes.admitted.isEmpty else { return }
    for job in lanes.admitted { order.add(job) }
    lanes.admitted = []
  }

  private static func runOutside(_ work: @escaping () -> Void) {
    SystemQueue(DispatchQueue(label: "Understudy.Leftover")).async(work)
  }
}
