import Foundation
import TestSupport
import TestWorkloads
import Testing
import UnderstudySimulation

@Suite struct OwningWorkTests {
  private func countTicks(on timeline: Timeline, _ work: @escaping @Sendable () async -> Void) async
    -> Int
  {
    let log = Log()
    Task {
      while true {
        try await Task.sleep(for: .seconds(1))
        await work()
        log.stamp("tick")
      }
    }
    await timeline.advance(by: .seconds(3))
    return log.lines == ["1 s tick", "2 s tick", "3 s tick"] ? 3 : 0
  }

  @Test(arguments: Workload.allCases) func timeWaitsForWokenWork(_ workload: Workload) async throws
  {
    let ticks = try await Simulation.run { await countTicks(on: $0) { await workload.perform() } }
    #expect(ticks == 3)
  }

  @MainActor @Test func mainActorJobsRunOnTheMainThreadAndNoOthers() async throws {
    try await Simulation.run { _ in
      #expect(MainThread.isCurrent)
      try await Task.sleep(for: .seconds(1))
      MainActor.assertIsolated()
      #expect(await Task.detached { MainThread.isCurrent }.value == false)
      await withTaskGroup(of: Void.self) { group in
        group.addTask { try? await Task.sleep(for: .seconds(1)) }
        await group.next()
        MainActor.assertIsolated()
      }
    }
  }

  private actor OnItsOwnThread {
    private final class Executor: SerialExecutor {
      func enqueue(_ job: UnownedJob) {
        RealWork.run {
          Thread.detachNewThread { job.runSynchronously(on: self.asUnownedSerialExecutor()) }
        }
      }

      func asUnownedSerialExecutor() -> UnownedSerialExecutor { .init(ordinary: self) }
    }

    private let executor = Executor()
    nonisolated var unownedExecutor: UnownedSerialExecutor { executor.asUnownedSerialExecutor() }

    func work() async {
      await withCheckedContinuation { done in DispatchQueue.global().async { done.resume() } }
      RealWork.run { _ = usleep(500) }
    }

    func startWork() -> Task<Void, Never> { Task { await work() } }
  }

  @Test func timeWaitsForAnExecutorOfTheAppsOwn() async throws {
    let ticks = try await Simulation.run {
      await countTicks(on: $0) { await OnItsOwnThread().startWork().value }
    }
    #expect(ticks == 3)
  }

  private actor Shared {
    static let instance = Shared()

    /// Real time is the subject: it holds the actor, so that the other tests queue behind it.
    func hold() async {
      RealWork.run { _ = usleep(200) }
      await withCheckedContinuation { done in Task { done.resume() } }
      RealWork.run { _ = usleep(200) }
    }
  }

  @Test func timeWaitsForWorkThatIsQueuedBehindANeighbourInASharedActor() async throws {
    try await withThrowingTaskGroup(of: Int.self) { group in
      for _ in 0..<8 {
        group.addTask {
          try await Simulation.run { await countTicks(on: $0) { await Shared.instance.hold() } }
        }
      }
      for try await ticks in group { #expect(ticks == 3) }
    }
  }

  @Test func theOperationsThatAreLeftFinishInsideAndFreeTheirQueue() async throws {
    let (queue, log) = (OperationQueue(), Log())
    queue.maxConcurrentOperationCount = 1
    for _ in 1...2 {
      try await Simulation.run { timeline in
        for name in ["first", "second"] {
          queue.addOperation {
            log.add(name)
            sleep(10)
          }
        }
        await timeline.advance(by: .seconds(1))
      }
    }
    #expect(log.lines == ["first", "second", "first", "second"])
  }

  @Test func anOperationInASharedQueueRunsInTheSimulationThatAddedIt() async throws {
    let queue = OperationQueue()
    (queue.name, queue.maxConcurrentOperationCount) = ("shared", 1)
    @Sendable func isSimulated(on timeline: Timeline?) async -> Bool {
      await withCheckedContinuation { done in
        queue.addOperation { done.resume(returning: Timeline.simulated === timeline) }
      }
    }
    try await withThrowingTaskGroup(of: Void.self) { group in
      group.addTask { for _ in 0..<200 { #expect(await isSimulated(on: nil)) } }
      for _ in 0..<8 {
        group.addTask {
          let ticks = try await Simulation.run { timeline in
            await countTicks(on: timeline) {
              for _ in 0..<10 { #expect(await isSimulated(on: timeline)) }
            }
          }
          #expect(ticks == 3)
        }
      }
      try await group.waitForAll()
    }
  }

  /// Real time is the subject: a neighbour is in the middle of reading.
  @Test(arguments: [false, true]) func aBarrierWaitsForANeighbour(isWorkItem: Bool) async throws {
    let (log, queue) = (Log(), DispatchQueue(label: "shared", attributes: .concurrent))
    try await Simulation.run { _ in
      RealWork.run {
        queue.async {
          usleep(15_000)
          log.add("read")
        }
      }
      await withCheckedContinuation { (done: CheckedContinuation<Void, Never>) in
        @Sendable func write() {
          log.add("write")
          done.resume()
        }
        if isWorkItem {
          queue.async(execute: DispatchWorkItem(flags: .barrier, block: write))
        } else {
          queue.async(flags: .barrier, execute: write)
        }
      }
    }
    #expect(log.lines == ["read", "write"])
  }

  @Test func aTaskThatADispatchBlockStartsIsOwnedToo() async throws {
    let log = Log()
    try await Simulation.run { timeline in
      DispatchQueue(label: "app").async {
        Task.detached {
          try await Task.sleep(for: .seconds(60))
          log.stamp("woke")
        }
      }
      await timeline.runUntilIdle()
    }
    #expect(log.lines == ["60 s woke"])
  }

  @Test func jobsRunInTheSameOrderEveryTime() async throws {
    let (log, counter) = (Log(), Counter())
    try await Simulation.run { timeline in
      for name in ["a", "b"] {
        Task.detached {
          await counter.add()
          log.add(name + "1")
          await Task.yield()
          log.add(name + "2")
        }
      }
      DispatchQueue.global().async { log.add("block") }
      await timeline.settle()
    }
    #expect(log.lines == ["a1", "b1", "block", "a2", "b2"])
  }

  @Test(arguments: [false, true])
  func aJobThatBlocksOnASemaphoreLetsTheRestRun(onMain: Bool) async throws {
    try await Simulation.run { timeline in
      let signal = DispatchSemaphore(value: 0)
      Task.detached {
        try await Task.sleep(for: .seconds(5))
        signal.signal()
      }
      if onMain {
        await MainActor.run { blocking { signal.wait() } }
      } else {
        blocking { signal.wait() }
      }
      #expect(timeline.elapsed == .seconds(5))
    }
  }

  @Test func aJobThatBlocksInAnotherWayLetsTheRestRunToo() async throws {
    let log = Log()
    try await Simulation.run { _ in
      let queue = OperationQueue()
      queue.addOperation { log.stamp("operation") }
      blocking { queue.waitUntilAllOperationsAreFinished() }
      log.stamp("test")
    }
    #expect(log.lines == ["0 s operation", "0 s test"])
  }

  @Test func whenItEndsItsTasksAreCancelledAndFreed() async throws {
    final class Model: Sendable {}
    weak var weakModel: Model?
    weak var weakTimeline: Timeline?
    let log = Log()
    try await Simulation.run { timeline in
      let model = Model()
      (weakModel, weakTimeline) = (model, timeline)
      Task.detached {
        do { try await Task.sleep(for: .seconds(60)) } catch {
          log.add("\(error) \(type(of: model))")
        }
      }
      startTimer(1, repeats: true) { _ in log.add("timer") }
      DispatchQueue.main.asyncAfter(deadline: .now() + 60) { log.add("block") }
    }
    #expect(log.lines == ["CancellationError() Model"])
    #expect(weakModel == nil)
    // The simulation's own last job may still be returning.
    await Timeline().settle()
    #expect(weakTimeline == nil)
  }

  @Test func anExploredRunIsFreed() async {
    weak var weakTimeline: Timeline?
    await Simulation.explore(runs: 2) { timeline in
      weakTimeline = timeline
      await Task { await Counter().add() }.value
    }
    // The simulation's own last job may still be returning.
    await Timeline().settle()
    #expect(weakTimeline == nil)
  }

  @Test func aTaskThatIgnoresItsCancellationIsStopped() async throws {
    let counter = Counter()
    try await Simulation.run { _ in
      Task {
        while true {
          try? await Task.sleep(for: .seconds(1))
          await counter.add()
        }
      }
    }
    let count = await counter.count
    await Timeline().settle()
    #expect(await counter.count == count)
  }

  @Test func aSimulationInsideAnotherHoldsItsTime() async throws {
    try await Simulation.run { outer in
      outer.schedule(after: .seconds(1)) {}
      try await Simulation.run { _ in try await Task.sleep(for: .seconds(60)) }
      #expect(outer.elapsed == .zero)
    }
  }
}
