import CUnderstudySimulation
import Foundation

/// One simulation, from its place in line to its end.
///
/// It needs no thread of the caller's or of Swift's pool to begin or to end, so tests that block
/// those while they wait in line cannot hold it up.
final class SimulatedRun: Sendable {
  typealias Outcome = Ending.Outcome

  let world: World
  let ended = Wait<Outcome>()
  private let state = Locked<(thrown: (any Error)?, taskOrder: TaskColumns?, begunAt: Duration?)>(
    (nil, nil, nil))

  /// Make it inside the `TestRun` that is to end with it.
  init(
    on device: Simulation.Device?, start: Date?, limits: Limits, choices: Choices?,
    at site: CallSite
  ) {
    world = RealWork.run {
      World(on: device, start: start, limits: limits, choices: choices, at: site)
    }
    world.ending.didEnd = { [weak self, ending = world.ending] outcome in
      self?.state.withLock { $0.taskOrder = ending.taskOrder.take() }
      self?.end(as: outcome)
    }
  }

  var timeline: Timeline { world.timeline }
  var taskOrder: TaskColumns? { state.withLock { $0.taskOrder } }
  /// The real uptime at which its turn came.
  var begunAt: Duration? { state.withLock { $0.begunAt } }
  /// What the body has thrown, if it returned before the run was stopped.
  var thrown: (any Error)? { state.withLock { $0.thrown } }

  // MARK: Running a body

  func perform(_ body: @escaping @Sendable () async throws -> Void) async -> Outcome {
    // The job of the simulation around this one keeps its turn, so that nothing else there runs.
    guard World.current == nil else { return performBlocking(body) }
    guard !Task.isCancelled else { return .cancelled }
    startTask(body)
    let releaseTime = holdOuterTime()
    defer { releaseTime?() }
    queueUp(isBlocking: false)
    let outcome = await withTaskCancellationHandler {
      await ended.outcomeEvenIfCancelled()
    } onCancel: {
      cancel()
    }
    return (try? outcome.get()) ?? .cancelled
  }

  func performBlocking(_ body: @escaping @Sendable () async throws -> Void) -> Outcome {
    guard !Task.isCancelled else { return .cancelled }
    startTask(body)
    queueUp(isBlocking: true)
    return blockUntilEnded()
  }

  /// Runs a synchronous body on the calling thread.
  func perform(inPlace body: () throws -> Void) -> Outcome {
    let scheduler = world.scheduler
    let carrier = Carrier(of: scheduler, kind: .test, isMain: MainThread.isCurrent)
    var invitation: BlockedJob?
    carrier.act { invitation = scheduler.invite(carrier, by: nil) }
    guard let invitation else { return .cancelled }
    let releaseTime = holdOuterTime()
    defer { releaseTime?() }
    queueUp(isBlocking: true)
    var thrown: (any Error)?
    BorrowedBody.borrow {
      do { try Timeline.$running.bind(timeline, during: body) } catch { thrown = error }
    } _: { body in
      carrier.attach {
        let hasReturned = scheduler.enter(invitation) && catchingUnwind { body() }
        // Apple's XCTest can stop a test with an exception, which skips the end of any `RealWork`.
        if hasReturned, !carrier.hasLeft { us_this_thread().pointee.outside = 0 }
        carrier.atEndOfJob.take()?()
        if hasReturned, !carrier.hasLeft { bodyDidReturn(throwing: thrown) }
        #if REACHES_LIBRARIES
          if carrier.wasUnwound { XCTestWaits.forget() }
        #endif
        scheduler.leave(carrier)
      }
    }
    return blockUntilEnded()
  }

  /// The task inherits the caller's task-local values, and waits among the ready jobs.
  private func startTask(_ body: @escaping @Sendable () async throws -> Void) {
    Carrier(of: world.scheduler).act {
      world.withTestContext {
        Timeline.$running.bind(timeline) {
          _ = Task {
            var thrown: (any Error)?
            do { try await body() } catch { thrown = error }
            bodyDidReturn(throwing: thrown)
          }
        }
      }
    }
  }

  /// A simulation looks idle to a timeline that is running around it.
  private func holdOuterTime() -> (@Sendable () -> Void)? {
    World.current == nil ? Timeline.running?.runtime.holdTime(for: "a simulation") : nil
  }

  private func bodyDidReturn(throwing error: (any Error)?) {
    world.scheduler.perform { [self] in
      if world.ending.bodyDidReturn(world) { state.withLock { $0.thrown = error } }
    }
  }

  // MARK: Beginning and ending

  private func queueUp(isBlocking: Bool) {
    let isNested = World.current != nil
    let isOnPool = isBlocking && !isNested && us_current_task() != nil && !MainThread.isCurrent
    us_await_starting_threads()
    RealWork.run { SimulationQueue.add(self, isNested: isNested, blocksPoolThread: isOnPool) }
  }

  func begin() {
    let now = Duration.uptime
    state.withLock { $0.begunAt = now }
    world.begin()
    Watchdog.shared.start()
    world.scheduler.open()
  }

  /// Fails the test, and ends the simulation. Any thread may call it.
  func fail(_ message: @escaping @Sendable () -> String) {
    timeline.runtime.takeIn { [world] in world.ending.fail(message(), world) }
  }

  private func cancel() {
    guard let running = SimulationQueue.withdraw(self) else {
      return timeline.runtime.takeIn { [world] in world.ending.stop(as: .cancelled, world) }
    }
    let other = running.timeline.reporter
    timeline.reporter.hint(
      """
      This test was cancelled, as by its time limit, before its simulation had begun.

      Simulations take turns, and the one at \(other.site) was running. Allow for that wait in the limit, or \
      look for the simulations that take long.
      """)
    ended.answer(.cancelled)
  }

  /// Ends the run without its scheduler, whose turn is with a job that may never end.
  func abandon(because message: String) {
    world.testContext.mute()
    world.scheduler.inbox.abandon()
    end(as: .failed(message))
  }

  private func end(as outcome: Outcome) {
    SimulationQueue.remove(self)
    ended.answer(outcome)
  }

  func blockUntilEnded() -> Outcome {
    let parking = Parking(isOnMain: MainThread.isCurrent)
    ended.whenEnded { _ in parking.signal() }
    parking.wait()
    return (try? ended.block().get()) ?? .cancelled
  }
}
