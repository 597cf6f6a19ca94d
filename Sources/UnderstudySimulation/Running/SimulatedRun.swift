import CUnderstudySimulation
import Foundation

/// One simulation, from its first task to the release of all that it held.
struct SimulatedRun: ExploredRun {
  enum Ending: Sendable {
    /// The body has returned or thrown. `waiting` lists the tasks that even cancelling did not end.
    case finished(waiting: String?)
    case cannotGoOn(String)
  }

  static let name = "Simulation"

  private let world: World
  private let hasWoundDown = Wait<Void>()
  private let hasBodyReturned = Locked(false)

  /// Make it inside the `TestRun` that is to end with it.
  init(start: Date, limits: Limits, choices: Choices?, at site: CallSite) {
    world = World(start: start, limits: limits, choices: choices, at: site)
  }

  var timeline: Timeline { world.timeline }

  var taskOrder: (any TaskOrder)? {
    let scheduler = world.scheduler
    return scheduler.lock.withLock {
      scheduler.log.map { Lanes(log: $0, outsideWork: scheduler.outside.notes.sorted()) }
    }
  }

  func explore(
    _ body: @escaping @Sendable () async throws -> Void,
    didFinish: @escaping @Sendable ((any Error)?) -> Void
  ) async -> String? {
    switch await perform(body, didFinish: didFinish) {
    case .finished(let waiting):
      return waiting.map {
        Wording.paragraphs(
          "A task waits for ever: the test has returned, and cancelling does not wake it.", $0,
          "Look for a continuation that is never resumed.")
      }
    case .cannotGoOn(let message):
      timeline.reporter.fail(message)
      didFinish(nil)
      await abandon()
      return nil
    }
  }

  /// Runs `body` as `timeline.run` does. If that cannot go on, report it and then call `abandon`.
  func perform(
    _ body: @escaping @Sendable () async throws -> Void,
    didFinish: @escaping @Sendable ((any Error)?) -> Void
  ) async -> Ending {
    // A simulation looks idle to a timeline that is running around it.
    let releaseTime = (Timeline.running ?? Timeline.simulated)?.holdTime(for: "a simulation")
    defer { releaseTime?() }
    #if canImport(FoundationNetworking)
      return await own(body, didFinish: didFinish)
    #else
      // Here a request does not show who made it, so simulations take turns. A turn lasts until the
      // work that the body leaves behind has ended too.
      let site = timeline.reporter.site
      let network = RealWork.run {
        MockNetwork(
          timeline: timeline, fileID: site.fileID, filePath: site.filePath, line: site.line)
      }
      return await network.interceptSharedSession(
        fileID: site.fileID, filePath: site.filePath, line: site.line
      ) { await own(body, didFinish: didFinish) }
    #endif
  }

  private func own(
    _ body: @escaping @Sendable () async throws -> Void,
    didFinish: @escaping @Sendable ((any Error)?) -> Void
  ) async -> Ending {
    guard us_take_hook() else { return .cannotGoOn(Scheduler.hookIsTaken) }
    let ended = Wait<Ending>()
    var lastSeen = (jobCount: -1, time: Duration.zero)
    Watchdog.watch(world) {
      if let message = world.scheduler.inspect(timeline, lastSeen: &lastSeen, process: $0) {
        ended.answer(.cannotGoOn(message))
      }
    }
    defer { Watchdog.stopWatching(world) }
    let driver = Turn(of: world.scheduler).enter(ignoringTask: true) {
      Task {
        do {
          try await drive(body)
          didFinish(nil)
        } catch {
          didFinish(error)
        }
        ended.answer(.finished(waiting: await windDown()))
      }
    }
    let outcome = await withTaskCancellationHandler {
      await ended.outcomeEvenIfCancelled()
    } onCancel: {
      driver.cancel()
    }
    return (try? outcome.get()) ?? .finished(waiting: nil)
  }

  /// Stops a simulation that cannot go on, as far as it can be stopped.
  func abandon() async {
    world.testRun?.beginWindingDown()
    _ = world.scheduler.cancelTasks(includingDriver: true)
    world.scheduler.abandonTurn()
    RealWork.run { _ = RealTimer(after: .seconds(1)) { hasWoundDown.cancel() } }
    _ = await hasWoundDown.outcomeEvenIfCancelled()
    world.scheduler.close(dropsLeftovers: true)
  }

  private func drive(_ body: @escaping @Sendable () async throws -> Void) async throws {
    let site = timeline.reporter.site
    try await timeline.run(fileID: site.fileID, filePath: site.filePath, line: site.line) {
      defer { hasBodyReturned.replace(with: true) }
      try await body()
    }
  }

  private func windDown() async -> String? {
    let scheduler = world.scheduler
    await world.testRun?.windDown(cancelling: { scheduler.cancelTasks() })
    let isStuck = scheduler.lock.withLock {
      !scheduler.liveTasks.isEmpty && scheduler.ready.count == 0 && scheduler.outside.notes.isEmpty
    }
    // An event that is still to come may be what would have woken it.
    let isFinding = isStuck && timeline.choices != nil && timeline.pendingCount == 0
    let waiting = isFinding ? scheduler.unfinishedWork : nil
    timeline.end()
    // The test goes on, so what is left of its closure must not.
    scheduler.close(dropsLeftovers: !hasBodyReturned.value)
    Operations.prune()
    hasWoundDown.answer(())
    return waiting
  }
}
