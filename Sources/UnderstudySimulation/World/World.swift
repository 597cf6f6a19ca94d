import CUnderstudySimulation
import Foundation

/// All that the code inside one simulation sees in place of the real thing.
///
/// Sendable because `run` is set only once, before the first job, and weak reads are atomic.
final class World: SimulatedTest, TimelineOwner, @unchecked Sendable {
  let scheduler: Scheduler
  let timeline: Timeline
  let clock: VirtualClock
  let waits: Waits
  let tasks: Tasks
  let queues: Queues
  let sources: DispatchSources
  let runLoops: RunLoops
  let io: RealIO
  let objects: SharedObjects
  let randomness: Randomness
  let runtime: SimulatedRuntime
  weak var run: (any WorldRun)?
  /// Each binds one of the task-local values by which a failure finds its test.
  private let bindings: Locked<[@Sendable (() -> Void) -> Void]>

  static var current: World? { Member.current?.world }

  init(start: Date, limits: Limits, choices: Choices?, at site: CallSite) {
    scheduler = Scheduler(choices: choices)
    runtime = SimulatedRuntime(scheduler, reporter: FailureReporter("Simulation", at: site))
    timeline = Timeline(start: start, limits: limits, runtime: runtime, choices: choices)
    clock = VirtualClock(timeline)
    waits = Waits(scheduler, clock: clock, timeline: timeline)
    tasks = Tasks(scheduler)
    queues = Queues(scheduler, waits: waits, timeline: timeline)
    sources = DispatchSources(scheduler, queues: queues, timeline: timeline)
    runLoops = RunLoops(scheduler, queues: queues, waits: waits, timeline: timeline)
    io = RealIO(scheduler, timeline: timeline)
    objects = SharedObjects(timeline)
    randomness = Randomness(timeline)
    var seen = Set<ObjectIdentifier>()
    let frameworks = TaskLocals.bound.filter {
      $0.isOfSwiftTesting && seen.insert(ObjectIdentifier($0.variable)).inserted
    }
    bindings = Locked(
      (frameworks.map(\.variable) + [FailureCapture.$current, TestRun.$scoped]).map { $0.capture() }
    )
    scheduler.owner = self
  }

  var test: TestIdentity { timeline.reporter.test }

  func makeRuntime(reporter: FailureReporter) -> any Runtime {
    reporter.hint(
      "This Timeline was made inside a simulation, whose sleeps and dates it does not move. "
        + "Use Simulation.timeline.")
    return SimulatedRuntime(scheduler, reporter: reporter, sharing: runtime)
  }

  func sleep(for delay: Duration, tolerance: Duration?) async throws {
    let deadline = timeline.clock.now.advanced(by: delay)
    try await timeline.clock.beginSleep(until: deadline, tolerance: tolerance)?.outcome().get()
  }

  /// Whether the task that the caller is in, which began before the simulation, may be part of it.
  func mayStrangerJoin() -> Bool {
    if let record = us_static_of_task() { cannotRemake(record) }
    let caller = TestIdentity.ofCaller(toKeep: true)
    return !caller.isTestsOwnTask && !caller.isPartOfOtherTest(than: test)
      && (Timeline.running ?? timeline) === timeline
  }

  func cannotRemake(_ record: OpaquePointer) {
    let callers = CodeAddress.callers
    guard timeline.reporter.isNew("static \(record)") else { return }
    let name =
      Symbolizer.name(ofStatic: CodeAddress(us_initializer_of(record))).map { "The static \($0)" }
      ?? "A static"
    let (cause, fix) =
      us_stays(record)
      ? (
        "was used by code outside any simulation, so it cannot be made anew",
        "Simulate every test that uses it, with its set-up,"
      )
      : (
        "belongs to an earlier simulation, and an optimized build cannot make it anew",
        "Test in a debug build,"
      )
    timeline.fail(
      """
      \(name) \(cause). Its tasks, timers and observers are not this simulation's.

      \(fix) or give this test an instance of its own.
      """, calledFrom: us_static_of_task() == nil ? callers : [])
  }

  func failBecauseReal(_ name: String) {
    timeline.fail(
      """
      \(name) cannot be simulated on Apple's platforms, and would run in real time.

      Inject it, as with timeline.dispatchScheduler or timeline.clock, or test this code outside a simulation.
      """, calledFrom: CodeAddress.callers)
  }

  /// Releases what the app has handed over. It is still part of the simulation.
  func endWork() {
    Operations.cancelAll(in: scheduler)
    sources.end()
    queues.end()
    objects.end()
    timeline.end()
  }

  /// Lets go of the rest, once no job will ever run again.
  func close() {
    io.end()
    tasks.forgetAll()
    waits.releaseSemaphores()
    Operations.forget(scheduler)
    us_forget_locks(scheduler.number)
    bindings.replace(with: [])
  }
}

/// What a world tells the run that it belongs to.
protocol WorldRun: AnyObject, Sendable {
  func didRunDry()
  func didStall()
  func didFindCycle()
  func stop(because message: String)
}

extension World: SchedulerOwner {
  func withTestContext(_ body: () -> Void) { Self.bind(bindings.value[...], body) }

  private static func bind(
    _ bindings: ArraySlice<@Sendable (() -> Void) -> Void>, _ body: () -> Void
  ) {
    guard let first = bindings.first else { return body() }
    first { bind(bindings.dropFirst(), body) }
  }

  func perform(_ job: Job) {
    switch job.work {
    case .task(let task): tasks.run(task, isOnMain: job.isOnMain)
    case .block(let queue): _ = withBlock({ [queues] in queues.run(job, on: queue) }, us_try)
    case .step, .inPlace: _ = withBlock({ job.body.take()?() }, us_try)
    }
  }

  var hasUnseenWork: Bool { Operations.areHeldUp(in: scheduler) }
  var hasEventDueNow: Bool { timeline.hasEventDueNow }

  func didRunDry() { run?.didRunDry() }
  func didStall() { run?.didStall() }
  func didFindCycle() { run?.didFindCycle() }

  func didRunOutOfThreads() {
    run?.stop(
      because:
        "The simulation has more jobs that block than the system has threads.\n\nStart fewer at a time."
    )
  }
}

extension Member {
  var world: World? { owner.map { unsafeDowncast($0 as AnyObject, to: World.self) } }
}

extension Timeline {
  /// Fails the test once, at the nearest of these calls that is the user's.
  func fail(_ message: String, calledFrom callers: [CodeAddress]) {
    guard reporter.isNew(message) else { return }
    MockContext(kind: .event, of: self).fail(
      message, at: CodeAddress.firstOfUsers(in: callers)?.site)
  }
}
