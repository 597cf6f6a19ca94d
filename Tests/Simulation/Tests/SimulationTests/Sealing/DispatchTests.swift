import Foundation
import TestSupport
import Testing
import UnderstudySimulation

@Suite(.simulated) struct DispatchTests {
  private let log = Log()

  @Test func syncOnATargetWaitsForAllThatItsQueuesHave() {
    let root = DispatchQueue(label: "root")
    let child = DispatchQueue(label: "child", target: root)
    for name in ["a", "b"] { child.async { [log] in log.add(name) } }
    root.sync { log.add("root") }
    #expect(log.lines == ["a", "b", "root"])
  }

  @Test func readersOverlapAndABarrierStandsAlone() async {
    let queue = DispatchQueue(label: "cache", attributes: .concurrent)
    for writes in [false, false, true, false] {
      queue.async(flags: writes ? .barrier : []) { [log] in
        log.stamp(writes ? "writes" : "reads")
        usleep(1_000_000)
      }
    }
    await Simulation.timeline.runUntilIdle()
    #expect(log.lines == ["0 s reads", "0 s reads", "1 s writes", "2 s reads"])
  }

  @MainActor @Test func syncOnAConcurrentQueueDoesNotWait() async {
    let queue = DispatchQueue(label: "work", attributes: .concurrent)
    queue.async { @Sendable [log] in DispatchQueue.main.sync { log.add("main") } }
    queue.sync { log.add("sync") }
    await Simulation.timeline.settle()
    #expect(log.lines == ["sync", "main"])
  }

  @Test func aGroupThatIsUsedAgainNotifiesEachTime() async {
    let group = DispatchGroup()
    for name in ["first", "second"] {
      group.enter()
      group.notify(queue: .global()) { [log] in log.add(name) }
      if name == "first" { group.leave() }
    }
    await Simulation.timeline.settle()
    #expect(log.lines == ["first"])
    group.leave()
    await Simulation.timeline.settle()
    #expect(log.lines == ["first", "second"])
  }

  @Test func aWorkItemNotifiesAlsoWhenCancelled() async {
    for isCancelled in [false, true] {
      let item = DispatchWorkItem { [log] in log.stamp("item") }
      item.notify(queue: .main) { [log] in log.stamp("notified") }
      DispatchQueue.global().asyncAfter(deadline: .now() + 1, execute: item)
      if isCancelled { item.cancel() }
      await Simulation.timeline.advance(by: .seconds(1))
    }
    #expect(log.lines == ["1 s item", "1 s notified", "2 s notified"])
  }

  @Test func aSuspendedOrInactiveQueueHoldsItsBlocks() async {
    let (suspended, inactive) = (
      DispatchQueue(label: "a"), DispatchQueue(label: "b", attributes: .initiallyInactive)
    )
    suspended.async { [log] in log.stamp("suspended") }
    suspended.suspend()
    inactive.async { [log] in log.stamp("inactive") }
    for start in [suspended.resume, inactive.activate] {
      await Simulation.timeline.advance(by: .seconds(1))
      start()
    }
    await Simulation.timeline.settle()
    #expect(log.lines == ["1 s suspended", "2 s inactive"])
  }

  @Test func preconditionsHold() async {
    let queues = [
      DispatchQueue.global(), .global(qos: .utility), .main, DispatchQueue(label: "own"),
      DispatchQueue(label: "on main", target: .main),
    ]
    for queue in queues {
      queue.async { [log] in
        dispatchPrecondition(condition: .onQueue(queue))
        log.add("ran")
      }
    }
    await Simulation.timeline.settle()
    #expect(log.lines.count == queues.count)
  }

  @Test func anActorRunsHighPriorityFirst() async throws {
    actor Worker {
      func start(_ log: Log) {
        for priority in [TaskPriority.low, .high] {
          Task(priority: priority) { note(priority, log) }
        }
      }
      private func note(_ priority: TaskPriority, _ log: Log) {
        log.add(priority == .high ? "high" : "low")
      }
    }
    await Worker().start(log)
    await Simulation.timeline.settle()
    #expect(log.lines == ["high", "low"])
  }

  @available(macOS 15, iOS 18, *)
  @Test func aTaskAndItsChildrenStartOnThePreferredExecutor() async {
    /// Sendable because the key is only an identity.
    final class QueueExecutor: TaskExecutor, @unchecked Sendable {
      let (queue, key) = (DispatchQueue(label: "io"), DispatchSpecificKey<Bool>())
      var isCurrent: Bool { DispatchQueue.getSpecific(key: key) == true }

      init() { queue.setSpecific(key: key, value: true) }

      func enqueue(_ job: UnownedJob) {
        queue.async { job.runSynchronously(on: self.asUnownedTaskExecutor()) }
      }
    }
    let executor = QueueExecutor()
    let found = await Task(executorPreference: executor) {
      let atFirst = executor.isCurrent
      try? await Task.sleep(for: .seconds(1))
      let inChild = await withTaskGroup(of: Bool.self) { group in
        group.addTask { executor.isCurrent }
        return await group.next()
      }
      return [atFirst, executor.isCurrent, inChild]
    }.value
    #expect(found == [true, true, true] && Simulation.timeline.elapsed == .seconds(1))
  }

  @MainActor @Test func anObserverOnTheMainQueueHearsTheMainActorAndAnyOtherThread() async {
    // On Apple's systems another center hands the block to its queue from inside Foundation, out of reach.
    #if REACHES_LIBRARIES
      let centers = [NotificationCenter(), .default]
    #else
      let centers = [NotificationCenter.default]
    #endif
    for center in centers {
      let token = center.addObserver(forName: .init("active"), object: nil, queue: .main) {
        [log] _ in
        log.add("\(MainThread.isCurrent)")
      }
      center.post(name: .init("active"), object: nil)
      await onAQueue { center.post(name: .init("active"), object: nil) }
      center.removeObserver(token)
    }
    #expect(log.lines == Array(repeating: "true", count: 2 * centers.count))
  }

  #if compiler(>=6.2)
    @Test func anIsolatedDeinitRunsInside() async {
      @MainActor final class Screen {
        let log: Log
        nonisolated init(_ log: Log) { self.log = log }
        isolated deinit { log.stamp("freed") }
      }
      _ = Screen(log)
      await Simulation.timeline.settle()
      #expect(log.lines == ["0 s freed"])
    }
  #endif
}
