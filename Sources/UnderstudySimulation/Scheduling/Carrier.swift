import CUnderstudySimulation
import Foundation

/// A thread, while it works for one simulation.
///
/// One carrier has the turn at a time. The others are parked: in a job that blocks, or before their
/// first. Sendable because the scheduler's turn guards its variables, save those behind a lock.
final class Carrier: SimulationContext, @unchecked Sendable {
  enum Kind {
    /// It runs whichever jobs are ready: a thread of the pool, or the main thread between other tests' work.
    case worker
    /// The thread of a synchronous test.
    case test
    /// A thread that the app has started inside.
    case app
    /// A thread from outside, which the simulation has woken.
    case external
  }

  /// Why a parked thread is woken without the turn.
  enum Dismissal {
    /// Its simulation was abandoned, and it must unwind.
    case unwind
    /// It was left blocked, and must end so that such threads do not pile up.
    case retire
    /// It was left blocked, and a later simulation has woken it.
    case move(to: BlockedJob)
  }

  let kind: Kind
  let isMain: Bool
  /// The job that it is running. Nil while it runs the loop.
  private(set) var job: Job?
  /// The innermost wait on its stack.
  private(set) var blocked: BlockedJob?
  private(set) var jobCount = 0
  /// What its own thread does when the present job ends.
  var atEndOfJob: (() -> Void)?
  /// Set once frames on its stack have been skipped, which may have left thread-local state behind.
  var wasUnwound = false
  var isListedAsParked = false
  /// Set on its own thread once that must no longer touch the scheduler.
  private(set) var dismissal: Dismissal?
  private let shared = Locked<(thread: SystemThread?, dismissal: Dismissal?)>((nil, nil))
  private var parking: Parking?
  /// Keeps the carrier of a thread that has joined alive until it leaves.
  private var keepAlive: Carrier?

  /// Marks the task-local values that a borrowed thread had before the simulation.
  private static let taskLocalMark = TaskLocal(wrappedValue: 0)

  init(of scheduler: Scheduler, kind: Kind = .worker, isMain: Bool = false) {
    (self.kind, self.isMain) = (kind, isMain)
    super.init(of: scheduler)
    // A thread that is invited can be unparked before it has parked.
    if kind != .worker { parking = Parking(isOnMain: isMain) }
  }

  /// The caller's, if its thread has a turn.
  static var onThisThread: Carrier? { us_this_thread().pointee.outside == 0 ? ofThisThread : nil }

  /// The same even while the thread does real work.
  static var ofThisThread: Carrier? {
    guard let pointer = us_this_thread().pointee.carrier else { return nil }
    return Unmanaged<Carrier>.fromOpaque(pointer).takeUnretainedValue()
  }

  override var strand: Strand? { job?.strand }

  /// Whether its thread is needed afterwards, and so cannot be left blocked.
  var isBorrowed: Bool { isMain || kind == .test }
  var isExternal: Bool { kind == .external }
  var hasLeft: Bool { if case .some = dismissal { true } else { false } }
  var thread: SystemThread? { shared.withLock { $0.thread } }

  /// A thread that was unwound runs no other job, unless it is the main one.
  var canRunJobs: Bool {
    guard isMain else { return kind == .worker && blocked == nil && !wasUnwound }
    return blocked?.lending != .nothing
  }

  // MARK: Joining and leaving

  /// Makes the calling thread this carrier for the length of `body`. A task that it is in comes too.
  func attach(_ body: () -> Void) {
    let before = us_this_thread().pointee
    attach()
    withExtendedLifetime(self) {
      guard let owner else {
        // Only the test's own calls to the timeline are left, so nothing is simulated.
        us_this_thread().pointee.outside = 1
        return body()
      }
      owner.withTestContext { isBorrowed ? restoringTaskLocals(after: body) : body() }
    }
    if case .move = dismissal { Carrier.onThisThread?.leave() }
    detach()
    us_this_thread().pointee = before
  }

  /// Makes the calling thread this carrier until it calls `leave`, and waits for the turn.
  func join(_ invitation: BlockedJob) -> Bool {
    attach()
    keepAlive = self
    return scheduler.enter(invitation)
  }

  /// Gives up the turn, and goes on outside the simulation.
  func leave() {
    scheduler.leave(self)
    detach()
    keepAlive = nil
  }

  /// Lets the calling thread act as this carrier before the simulation has begun.
  func act(_ body: () -> Void) {
    let before = us_this_thread().pointee
    us_this_thread().pointee = threadState
    withExtendedLifetime(self, body)
    us_this_thread().pointee = before
  }

  private var threadState: us_thread {
    var state = us_thread()
    (state.carrier, state.scheduler) = (pointer, Unmanaged.passUnretained(scheduler).toOpaque())
    (state.simulation, state.is_explored) = (scheduler.number, scheduler.isExplored)
    (state.is_main, state.is_external) = (isMain, isExternal)
    (state.external_task, state.external_task_owner) = (us_current_task(), pointer)
    return state
  }

  private func attach() {
    // Foundation decides at first use which `Thread` this is.
    if isMain { RealWork.run { _ = Thread.current } }
    us_allow_sampling()
    us_this_thread().pointee = threadState
    let thread = SystemThread.current
    shared.withLock { $0.thread = thread }
  }

  private func detach() {
    shared.withLock { $0.thread = nil }
    if isListedAsParked { scheduler.inbox.forget(self) }
    if wasUnwound, kind == .worker, !isMain { CarrierThread.retireCurrent() }
    us_this_thread().pointee = us_thread()
  }

  /// Frames that are unwound leave their task-local bindings behind.
  private func restoringTaskLocals(after body: () -> Void) {
    let key = Unmanaged.passUnretained(Self.taskLocalMark).toOpaque()
    let mark = us_push_task_local(key, unsafeBitCast(Int.self, to: UnsafeRawPointer.self))
    body()
    us_pop_task_locals(key, mark)
  }

  // MARK: Jobs

  func run(_ job: Job) {
    let (thread, outerEnd) = (us_this_thread(), atEndOfJob)
    let outerStrand = thread.pointee.strand
    atEndOfJob = nil
    jobCount += 1
    begin(job)
    if let owner { owner.run(job) } else { job.runBody() }
    _ = end()
    atEndOfJob = outerEnd
    if !hasLeft { thread.pointee.strand = outerStrand }
  }

  func begin(_ job: Job) {
    self.job = job
    let thread = us_this_thread()
    (thread.pointee.strand, thread.pointee.switch_points) = (job.strand.number, 0)
  }

  func end() -> Job? {
    if let action = atEndOfJob {
      atEndOfJob = nil
      action()
    }
    defer { job = nil }
    return job
  }

  // MARK: Blocking

  func push(_ wait: BlockedJob) {
    if parking == nil { parking = Parking(isOnMain: isMain) }
    wait.outer = (blocked, job)
    (blocked, job) = (wait, nil)
  }

  func pop() {
    guard let wait = blocked else { return }
    (blocked, job) = wait.outer
    wait.outer = (nil, nil)
    us_this_thread().pointee.switch_points = 0
  }

  /// Sleeps until it is given the turn, or is dismissed.
  func park() {
    if servesRealMainQueue { parking?.waitInMainRunLoop() } else { parking?.wait() }
    dismissal = shared.withLock { $0.dismissal }
  }

  /// Libraries that are out of reach send work to the real main queue. A synchronous test that runs its
  /// run loop, and is not itself inside a job of that queue, would really serve it.
  private var servesRealMainQueue: Bool {
    !ExternalWork.seesAllQueues && isMain && kind == .test
      && blocked?.lending ?? .nothing != .nothing
      && blocked?.outer.0 == nil && us_current_task() == nil
  }

  func unpark() { parking?.signal() }

  func dismiss(_ reason: Dismissal) {
    shared.withLock { $0.dismissal = reason }
    unpark()
  }
}

/// What another thread needs in order to watch one.
struct SystemThread {
  let id: UInt64
  let handle: UInt
  /// Counts the time that it has worked. Where there is no such clock, it counts all time.
  let clock: clockid_t

  static var current: SystemThread {
    #if os(Linux)
      var clock = clockid_t()
      pthread_getcpuclockid(pthread_self(), &clock)
    #else
      let clock = CLOCK_MONOTONIC
    #endif
    return SystemThread(id: us_thread_id(), handle: us_thread_handle(), clock: clock)
  }
}

/// Keeps a seed from running other jobs at the locks and calls inside `body`.
func withoutSwitchingJobs<Value>(_ body: () -> Value) -> Value {
  let (thread, before) = (us_this_thread(), us_this_thread().pointee.must_not_switch)
  thread.pointee.must_not_switch = true
  defer { thread.pointee.must_not_switch = before }
  return body()
}
