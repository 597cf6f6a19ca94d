import CUnderstudySimulation
import Foundation

/// All that the code inside one simulation sees in place of the real thing.
///
/// Most simulations use few of its parts, so each is made at its first use. Sendable because `lock`
/// guards the parts.
final class World: @unchecked Sendable {
  private struct Parts {
    var queues: Queues?
    var operations: Operations?
    var sources: DispatchSources?
    var runLoops: RunLoops?
    var io: RealIO?
    var objects: SharedObjects?
    var randomness: Randomness?
    var holdings: Holdings?
    var launch: Launch?
  }

  let scheduler: Scheduler
  let timeline: Timeline
  /// What the core knows of the simulation.
  let timelineOwner: TimelineOwner
  let clock: VirtualClock
  let blocking: Blocking
  let tasks: Tasks
  let testContext: TestContext
  let ending: Ending

  private let lock = Locked(())
  private var parts = Parts()

  static var current: World? { SimulationContext.current?.world }

  init(
    on device: Simulation.Device?, start: Date?, limits: Limits, choices: Choices?,
    at site: CallSite
  ) {
    let scheduler = Scheduler(choices: choices)
    let runtime = SimulatedRuntime(scheduler, reporter: FailureReporter("Simulation", at: site))
    self.scheduler = scheduler
    timeline = Timeline(
      start: start ?? device?.date ?? Timeline.defaultStart, limits: limits, runtime: runtime,
      choices: choices)
    timelineOwner = TimelineOwner(of: timeline) { reporter in
      reporter.hint(
        "This Timeline was made inside a simulation, whose sleeps and dates it does not move. "
          + "Use Simulation.timeline.")
      return SimulatedRuntime(scheduler, reporter: reporter)
    }
    clock = VirtualClock(timeline)
    blocking = Blocking(scheduler, timeline: timeline)
    tasks = Tasks(scheduler)
    testContext = TestContext()
    ending = Ending()
    scheduler.owner = self
    scheduler.order.steps?.agenda = timeline.agenda
    scheduler.goals.background = timeline.goal { false }
    if let device { parts.launch = Launch(on: device, in: self, takesDate: start == nil) }
  }

  var test: TestIdentity { timeline.reporter.test }

  /// Call it when the simulation's turn has come, before its first job runs.
  func begin() {
    clock.start()
    launchIfAny?.begin()
  }

  // MARK: Its parts

  var queues: Queues {
    part(\.queues) { Queues(scheduler, blocking: blocking, timeline: timeline) }
  }
  var operations: Operations { part(\.operations) { Operations(scheduler, queues: queues) } }
  var sources: DispatchSources {
    part(\.sources) { DispatchSources(scheduler, queues: queues, timeline: timeline) }
  }
  var runLoops: RunLoops {
    part(\.runLoops) { RunLoops(scheduler, queues: queues, blocking: blocking, timeline: timeline) }
  }
  var io: RealIO { part(\.io) { RealIO(scheduler, timeline: timeline) } }
  var objects: SharedObjects { part(\.objects) { SharedObjects(timeline, of: launch) } }
  var randomness: Randomness { part(\.randomness) { Randomness(timeline) } }
  var holdings: Holdings { part(\.holdings) { Holdings() } }
  var launch: Launch {
    part(\.launch) {
      let launch = Launch(on: Simulation.Device(), in: self, takesDate: false)
      launch.begin()
      return launch
    }
  }

  // For what happens in the process at large, which makes no part.
  var sourcesIfAny: DispatchSources? { lock.run { parts.sources } }
  var queuesIfAny: Queues? { lock.run { parts.queues } }
  var launchIfAny: Launch? { lock.run { parts.launch } }
  var objectsIfAny: SharedObjects? { lock.run { parts.objects } }

  private func part<Part>(_ path: WritableKeyPath<Parts, Part?>, make: () -> Part) -> Part {
    if let known = lock.run({ parts[keyPath: path] }) { return known }
    let new = make()
    return lock.run {
      if parts[keyPath: path] == nil { parts[keyPath: path] = new }
      return parts[keyPath: path] ?? new
    }
  }

  // MARK: Waiting and waking

  /// Blocks in a call of the C library's or of Dispatch's. Only the thread that has the turn calls it.
  func wait(
    on obstacle: us_obstacle, key: UnsafeRawPointer?, timeout: Duration?, followsDate: Bool = false,
    until isDone: () -> Bool
  )
    -> us_outcome
  {
    let isHeldOutside =
      obstacle == .externalThread
      || obstacle == .permit && timeout != .zero
        && holdings.permits(of: key).count < us_permits_of(UnsafeMutableRawPointer(mutating: key))
    guard isHeldOutside else {
      return blocking.wait(
        on: obstacle, key: key, timeout: timeout, followsDate: followsDate, until: isDone)
    }
    return blocking.waitForOutsideHolder {
      blocking.wait(
        on: obstacle, key: key, timeout: timeout, followsDate: followsDate, until: isDone)
    }
  }

  /// Any thread may call it. Returns true only if a job is known to have been woken.
  func wake(_ key: UnsafeRawPointer, all: Bool) -> Bool {
    // A group or a work item wakes all who wait for it.
    if all { queuesIfAny?.didFinish(key) }
    guard !scheduler.hasTurn else { return scheduler.wake(key, all: all) }
    scheduler.post { [scheduler] in
      if scheduler.wake(key, all: all) { scheduler.external.note("a thread outside ended a wait") }
    }
    return false
  }

  // MARK: Its end. Only the thread that has the turn calls these.

  /// Whether it has something that other tests may need, and that more time could make it give back.
  var holdsSomething: Bool {
    let parts = lock.run { self.parts }
    return scheduler.blockedJobs.all.contains { !$0.isIdleWorker } || !tasks.externalSleeps.isEmpty
      || us_holds_any_lock(scheduler.number) || parts.holdings?.isEmpty == false
      || parts.operations?.hasUnfinished == true
  }

  /// Lets go of the simulation's own objects. What the app has left pending is neither run nor released.
  func end() {
    let parts = lock.run { self.parts }
    parts.sources?.end()
    parts.queues?.end()
    parts.runLoops?.end()
    parts.objects?.end()
    parts.io?.end()
    parts.holdings?.end()
    timeline.end()
    parts.launch?.end()
    // Leftover work may keep the world for good, and must not keep the device and its files.
    lock.run { self.parts.launch = nil }
    clock.end()
    us_forget_locks(scheduler.number)
  }

  // MARK: What cannot be simulated

  /// Whether the task that the caller is in, which began before the simulation, may be part of it.
  func mayExternalTaskJoin() -> Bool {
    if let record = us_static_of_task() { cannotRemake(record) }
    let caller = TestIdentity.ofCaller(toKeep: true)
    return !caller.isTestsOwnTask && !caller.isPartOfOtherTest(than: test)
      && (Timeline.running ?? timeline) === timeline
  }

  func cannotRemake(_ record: OpaquePointer) {
    let callers = CallStack.current
    guard timeline.reporter.isNew("static \(record)") else { return }
    let (cause, fix) =
      us_stays(record)
      ? (
        "was used by code outside any simulation, so it cannot be initialized again",
        "Simulate every test that uses it, with its set-up,"
      )
      : (
        "belongs to an earlier simulation, and an optimized build cannot initialize it again",
        "Test in a debug build,"
      )
    timeline.fail(
      """
      \(Symbolizer.title(ofStatic: record)) \(cause). Its tasks, timers, observers, zone and folders are not this simulation's.

      \(fix) or give this test an instance of its own.
      """, calledFrom: us_static_of_task() == nil ? callers : .empty)
  }

  func failBecauseReal(_ name: String) {
    timeline.fail(
      """
      \(name) cannot be simulated on Apple's platforms, and would run in real time.

      Inject it, as with timeline.dispatchScheduler or timeline.clock, or test this code outside a simulation.
      """, calledFrom: .current)
  }
}

extension World: SchedulerOwner {
  func withTestContext(_ body: () -> Void) { testContext.bind(body) }

  func run(_ job: Job) {
    switch job.work {
    case .task(let task): tasks.run(task, isOnMain: job.isOnMain)
    case .block(let queue): catchingUnwind { [queues] in queues.run(job, on: queue) }
    case .event, .inPlace: catchingUnwind(job.runBody)
    }
  }

  func didFail(_ cause: Scheduler.Failure) {
    ending.fail(DeadlockReport.message(for: cause, in: self), self)
  }

  var needsTime: Bool { ending.needsTime(self) }

  func didRunOutOfWork() -> Bool { ending.didRunOutOfWork(self) }
}

extension SimulationContext {
  var world: World? {
    guard let owner else { return nil }
    return unsafeDowncast(owner as AnyObject, to: World.self)
  }
}

extension Timeline {
  /// Fails the test once, at the nearest of these calls that is the user's.
  func fail(_ message: String, calledFrom callers: CallStack) {
    guard reporter.isNew(message) else { return }
    MockContext(kind: .event, of: self).fail(message, at: callers.firstOfUsers?.site)
  }
}
