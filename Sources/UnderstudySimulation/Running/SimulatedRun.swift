import CUnderstudySimulation
import Foundation

/// One simulation, from its place in line to the release of all that it held.
///
/// It needs no thread of the caller's or of Swift's pool to begin or to end, so tests that block
/// those while they wait in line cannot hold it up.
final class SimulatedRun: ExploredRun, WorldRun {
  enum Ending: Sendable {
    /// The body has returned or thrown. `waiting` lists the work that even cancelling did not end.
    case finished(waiting: String?)
    case cancelled
    case cannotGoOn(String)
  }

  private struct State {
    var hasBegun = false
    var hasBodyReturned = false
    var thrown: (any Error)?
    var ending: Ending?
    var loop: (run: BackgroundRun, driver: LoopDriver)?
    var taskOrder: TaskColumns?
    /// How things stood when time was last moved for a loop that could not.
    var lastHelp: (time: Duration, pending: Int)?
  }

  static let name = "Simulation"

  let world: World
  let ended = Wait<Ending>()
  private let testRun = TestRun.scoped
  private let state = Locked(State())

  /// Make it inside the `TestRun` that is to end with it.
  init(start: Date, limits: Limits, choices: Choices?, at site: CallSite) {
    world = RealWork.run { World(start: start, limits: limits, choices: choices, at: site) }
    world.run = self

  }

  var timeline: Timeline { world.timeline }
  var taskOrder: (any TaskOrder)? { state.withLock { $0.taskOrder } }
  /// What the body has thrown, if it returned before the run was stopped.
  var thrown: (any Error)? { state.withLock { $0.thrown } }

  // MARK: Running a body

  func explore(
    _ body: @escaping @Sendable () async throws -> Void,
    didFinish: @escaping @Sendable ((any Error)?) -> Void
  ) async -> String? {
    let ending = await perform(body)
    didFinish(thrown)
    guard case .finished(let waiting?) = ending else { return nil }
    return Wording.paragraphs(
      "A task waits for ever: the test has returned, and cancelling does not wake it.", waiting,
      "Look for a continuation that is never resumed, or a signal that never comes.")
  }

  func perform(_ body: @escaping @Sendable () async throws -> Void) async -> Ending {
    // The job of the simulation around this one keeps its turn, so that nothing else there runs.
    guard World.current == nil else { return performBlocking(body) }
    startTask(body)
    let outcome = await withTaskCancellationHandler {
      await holdingOuterTime {
        queueUp(isNested: false)
        return await ended.outcomeEvenIfCancelled()
      }
    } onCancel: {
      stop(as: .cancelled)
    }
    return (try? outcome.get()) ?? .cancelled
  }

  func performBlocking(_ body: @escaping @Sendable () async throws -> Void) -> Ending {
    startTask(body)
    if Task.isCancelled { stop(as: .cancelled) }
    queueUp(isNested: World.current != nil)
    return blockUntilEnded()
  }

  /// Runs a synchronous body on the calling thread.
  func perform(inPlace body: () throws -> Void) -> Ending {
    let scheduler = world.scheduler
    let invitation = scheduler.invite(
      "thread", by: nil, isOnMain: MainThread.isCurrent, isBorrowed: true)
    let releaseTime = Timeline.running?.holdTime(for: "a simulation")
    defer { releaseTime?() }
    queueUp(isNested: World.current != nil)
    var thrown: (any Error)?
    BorrowedBody.borrow {
      do { try body() } catch { thrown = error }
    } _: { body in
      invitation.carrier.attach {
        let hasReturned =
          scheduler.enter(invitation)
          && Timeline.$running.withValue(timeline) { withBlock({ body() }, us_try) }
        invitation.carrier.atEndOfJob.take()?()
        if hasReturned { bodyDidReturn(throwing: thrown) }
        #if REACHES_LIBRARIES
          if !hasReturned { XCTestWaits.forget() }
        #endif
        scheduler.leave(invitation.carrier)
      }
    }
    return blockUntilEnded()
  }

  /// The task inherits the caller's task-local values, and waits among the ready jobs.
  private func startTask(_ body: @escaping @Sendable () async throws -> Void) {
    let before = us_this_thread().pointee
    let carrier = Carrier(of: world.scheduler, isMain: false)
    carrier.attach()
    Task {
      var thrown: (any Error)?
      do { try await Timeline.$running.withValue(timeline, operation: body) } catch {
        thrown = error
      }
      bodyDidReturn(throwing: thrown)
    }
    withExtendedLifetime(carrier) { us_this_thread().pointee = before }
  }

  /// A simulation looks idle to a timeline that is running around it.
  private func holdingOuterTime<Result>(_ wait: () async -> Result) async -> Result {
    let releaseTime = Timeline.running?.holdTime(for: "a simulation")
    defer { releaseTime?() }
    return await wait()
  }

  private func blockUntilEnded() -> Ending {
    let (parking, ending) = (Parking(isOnMain: MainThread.isCurrent), Locked(Ending.cancelled))
    ended.whenEnded { outcome in
      if let value = try? outcome.get() { ending.replace(with: value) }
      parking.signal()
    }
    parking.wait()
    return ending.value
  }

  private func bodyDidReturn(throwing error: (any Error)?) {
    let loop = state.withLock { state in
      state.hasBodyReturned = true
      if state.ending == nil { state.thrown = error }
      return state.loop?.run
    }
    world.scheduler.stopAwaitingRealWork()
    loop?.wake()
  }

  // MARK: Beginning

  private func queueUp(isNested: Bool) {
    RealWork.run { Turns.request(for: self, isNested: isNested) }
  }

  func begin() {
    let loop = BackgroundRun(on: timeline) { [state] in state.withLock { $0.hasBodyReturned } }
    let driver = world.runtime.start(loop)
    driver.ended.whenEnded { [weak self] _ in
      self?.stop(as: loop.failure.map(Ending.cannotGoOn) ?? .finished(waiting: nil))
    }
    let isCancelled = state.withLock { state in
      (state.hasBegun, state.loop) = (true, (loop, driver))
      return state.ending != nil
    }
    Watchdog.start()
    if isCancelled { windDown() } else { world.scheduler.open() }
  }

  /// Has a test that is not simulated wait for the end, since it wants a static that this run has made.
  func holdUpOtherTest() {
    guard let other = TestIdentity.ofCaller().test, other.id != world.test.test?.id else { return }
    _ = blockUntilEnded()
  }

  // MARK: Getting stuck

  func didStall() { Watchdog.wake() }

  /// The loop that moves time may itself be blocked: in an event's action, or for the main thread.
  func didRunDry() {
    guard timeline.hasEventToCome, !timeline.isHeld, state.withLock({ $0.ending == nil }) else {
      return
    }
    let now = (timeline.elapsed, timeline.eventCount)
    guard state.replace(\.lastHelp, with: now).map({ $0 != now }) ?? true else { return }
    var steps = 0
    world.runtime.start(
      BackgroundRun(on: timeline, goesFirst: true) { [timeline] in
        steps += 1
        return steps > 1 || !timeline.hasEventToCome
      })
  }

  func didFindCycle() {
    stop(
      because: Wording.paragraphs(
        "The simulation is deadlocked at \(timeline.elapsed.readable): its locks or queues wait for each other.",
        WaitingWork.list(in: world),
        "Take them in one order everywhere, and never one that the caller already holds."))
  }

  /// Gives up the oldest wait, since nothing can end any.
  func didGetStuck(_ timeout: WaitTimeout, at progress: Int) {
    world.scheduler.addStep { [self] in
      guard world.scheduler.status.progress == progress, !world.runtime.giveUpOldestWait(timeout)
      else { return }
      let (cause, fix) = world.runtime.explainStuck(
        at: timeline.elapsed, facts: "time cannot move", after: timeout)
      stop(because: Wording.paragraphs(cause, world.runtime.blockedWork, fix))
    }
  }

  // MARK: Ending

  func stop(because message: String) { stop(as: .cannotGoOn(message)) }

  private func stop(as ending: Ending) {
    let mustWindDown = state.withLock { state in
      defer { state.ending = state.ending ?? ending }
      return state.ending == nil && state.hasBegun
    }
    guard mustWindDown else { return }
    // An exploration must see this before whatever the cancelled work goes on to fail with.
    if case .cannotGoOn(let message) = ending, timeline.choices != nil {
      timeline.reporter.fail(message)
    }
    windDown()
  }

  /// Why it could not go on, if it could not.
  var cause: String? {
    if case .cannotGoOn(let message) = state.withLock({ $0.ending }) { message } else { nil }
  }

  private func windDown() {
    let scheduler = world.scheduler
    let record = scheduler.record
    state.withLock {
      $0.taskOrder = record.log.map { TaskColumns(log: $0, outsideWork: record.outsideWork) }
    }
    testRun?.beginWindingDown()
    scheduler.windDown(taskCount: world.tasks.count) { [self] in
      scheduler.whenIdle(endWork)
      state.replace(\.loop, with: nil)?.driver.cancel()
      world.tasks.cancelAll()
      _ = testRun?.cancelWaits()
    }
  }

  @Sendable private func endWork() {
    let scheduler = world.scheduler
    let waiting = workThatWaitsForEver
    state.withLock { if case .finished = $0.ending { $0.ending = .finished(waiting: waiting) } }
    scheduler.whenIdle { [self] in
      // The test goes on, so what is left of its closure must not.
      scheduler.close(runsLeftovers: state.withLock { $0.hasBodyReturned }) { [self] in
        world.close()
        Turns.end(of: self)
        ended.answer(state.withLock { $0.ending } ?? .cancelled)
      }
    }
    world.endWork()
  }

  private var workThatWaitsForEver: String? {
    guard timeline.choices != nil, case .finished = state.withLock({ $0.ending }),
      world.tasks.count > 0
    else { return nil }
    let record = world.scheduler.record
    // An event that is still to come may be what would have woken it.
    return record.isDry && record.outsideWork.isEmpty && timeline.pendingCount == 0
      ? WaitingWork.list(in: world) : nil
  }
}
