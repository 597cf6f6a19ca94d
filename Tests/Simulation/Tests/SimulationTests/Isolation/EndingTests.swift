import Foundation
import Observation
import Synchronization
import TestSupport
import Testing
import UnderstudySimulation

@Suite struct EndingTests {
  private enum Context { @TaskLocal static var user = "" }

  private static let short = Timeline.Limits(stuck: .milliseconds(20))
  private static let deadlock =
    "The simulation is deadlocked at 0 s: every task waits, and nothing is scheduled."
  private let log = Log()

  // MARK: A test that fails

  @Test func aDeadlockInsideATaskLocalBindingFailsAlone() throws {
    let found = try failures {
      try Simulation.run(limits: Self.short) { _ in
        Context.$user.withValue("ada") { DispatchSemaphore(value: 0).wait() }
      }
    }
    #expect(found.headlines == [Self.deadlock] && Context.user == "")
  }

  @MainActor @Test func soDoesOneInATaskOfTheMainActor() async throws {
    let found = try await failuresOfSimulation(limits: Self.short) { _ in
      await MainActor.run { Context.$user.withValue("ada") { DispatchSemaphore(value: 0).wait() } }
    }
    #expect(found.headlines == [Self.deadlock] && Context.user == "")
  }

  @available(macOS 15, iOS 18, *)
  @Test(arguments: [false, true]) func aDeadlockGivesItsLocksBack(isSynchronous: Bool) async throws
  {
    final class Shared: Sendable { let count = Mutex(0) }
    let (shared, lock, queue) = (Shared(), NSLock(), DispatchQueue(label: "store"))
    @Sendable func withAll(_ body: () -> Void) {
      queue.sync {
        lock.withLock {
          shared.count.withLock { count in
            count += 1
            if seesMutex { body() }
          }
          if !seesMutex { body() }
        }
      }
    }
    let found = try await failures {
      let hang = { withAll { DispatchSemaphore(value: 0).wait() } }
      func inPlace() throws { try Simulation.run(limits: Self.short) { _ in hang() } }
      isSynchronous ? try inPlace() : try await Simulation.run(limits: Self.short) { _ in hang() }
    }
    withAll {}
    #expect(found.headlines == [Self.deadlock] && shared.count.withLock { $0 } == 2)
  }

  // MARK: A test that passes

  @available(macOS 14, iOS 17, *)
  @Observable fileprivate final class Model { var count = 0 }

  @available(macOS 14, iOS 17, *)
  @MainActor @Test func aBlockThatHasBegunReturnsThroughAllItsFrames() async throws {
    try await Simulation.run { [log] _ in
      DispatchQueue.main.async {
        defer { log.stamp("left") }
        withObservationTracking {
          _ = (Model().count, sleep(60))
        } onChange: {
        }
      }
      DispatchQueue.main.asyncAfter(deadline: .now() + 120) { log.add("began") }
      try await Task.sleep(for: .seconds(1))
    }
    #expect(log.lines == ["60 s left"])
  }

  @Test(arguments: [false, true]) func aSourceThatIsNotResumedIsNotReleased(isCancelled: Bool)
    throws
  {
    weak var weakSource: AnyObject?
    try Simulation.run { _ in
      let source = DispatchSource.makeTimerSource()
      source.setEventHandler { source.cancel() }
      if isCancelled { source.cancel() }
      weakSource = source as AnyObject
    }
    #expect(weakSource != nil)
  }

  @Test func anOperationWhoseDependencyNeverFinishesIsNotStarted() async throws {
    let operation = BlockOperation { [log] in log.add("ran") }
    try await Simulation.run { _ in
      operation.addDependency(BlockOperation {})
      OperationQueue().addOperation(operation)
    }
    await Timeline().settle()
    #expect(log.lines.isEmpty && !operation.isFinished)
  }

  private actor Service {
    static let shared = Service()
    private var requests: AsyncStream<CheckedContinuation<Void, Never>>.Continuation?
    private(set) var isBroken = false

    func call() async {
      if requests == nil {
        let (stream, input) = AsyncStream<CheckedContinuation<Void, Never>>.makeStream()
        requests = input
        Task {
          for await request in stream { request.resume() }
          isBroken = true
        }
      }
      if !isBroken { await withCheckedContinuation { requests?.yield($0) } }
    }
  }

  @Test(.enabled(if: isDebugBuild)) func anActorSingletonWhoseWorkerWasCancelledIsMadeAnew()
    async throws
  {
    for _ in 1...3 {
      try await Simulation.run { _ in
        await Service.shared.call()
        #expect(await !Service.shared.isBroken)
      }
    }
  }

  @Test func uptimeNeverGoesBack() async throws {
    let last = try await Simulation.run { _ in
      try await Task.sleep(for: .seconds(3600))
      return (ContinuousClock.now, DispatchTime.now(), ProcessInfo.processInfo.systemUptime)
    }
    try await Simulation.run { _ in
      #expect(ContinuousClock.now >= last.0 && DispatchTime.now() >= last.1)
      #expect(ProcessInfo.processInfo.systemUptime >= last.2)
    }
  }

  @Test func aQueueThatAnEarlierSimulationLeftBlockedIsWaitedFor() async throws {
    let (queue, signal) = (DispatchQueue(label: "store"), DispatchSemaphore(value: 0))
    try await Simulation.run { [log] _ in
      queue.async {
        signal.wait()
        log.add("first")
      }
    }
    try await Simulation.run { [log] _ in
      queue.async { log.add("second") }
      await onAQueue { signal.signal() }
      await onAQueue { queue.sync {} }
    }
    #expect(log.lines == ["first", "second"])
  }

  // On Apple's systems the real queue decides when an operation starts and when it is released.
  #if REACHES_LIBRARIES
    @Test(.simulated) func aCancelledOperationOutlivesItsDependency() async throws {
      let (queue, first) = (OperationQueue(), BlockOperation { sleep(10) })
      weak var weakSecond: Operation?
      do {
        let second = BlockOperation {}
        second.addDependency(first)
        [first, second].forEach(queue.addOperation)
        second.cancel()
        weakSecond = second
      }
      try await Task.sleep(for: .seconds(5))
      #expect(weakSecond?.isFinished == true)
      try await Task.sleep(for: .seconds(10))
      #expect(weakSecond == nil)
    }

    @Test(.simulated, arguments: [1, 2, 3]) func operationsThatShareADependencyStartInOrder(
      limit: Int
    ) {
      let (queue, first) = (OperationQueue(), BlockOperation { sleep(1) })
      queue.maxConcurrentOperationCount = limit
      let dependents = (0..<12).map { [log] number in
        let operation = BlockOperation {
          log.stamp("\(number)")
          sleep(1)
        }
        operation.addDependency(first)
        return operation
      }
      queue.addOperations([first] + dependents, waitUntilFinished: true)
      #expect(log.lines == (0..<12).map { "\($0 / limit + 1) s \($0)" })
    }
  #endif
}
