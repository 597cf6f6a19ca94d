#if canImport(XCTest) && os(Linux)
  import Foundation
  import TestSupport
  import Testing
  import UnderstudySimulation
  import XCTest

  /// XCTests, because they run alone, and so only the neighbour that each one starts shares the process.
  final class NeighbourTests: XCTestCase {
    private let log = Log()

    func testAPermitThatARealThreadHoldsDoesNotTimeOutInVirtualTime() throws {
      let (permit, mayGiveBack) = (DispatchSemaphore(value: 1), DispatchSemaphore(value: 0))
      permit.wait()
      Thread.detachNewThread {
        mayGiveBack.wait()
        usleep(50_000)
        permit.signal()
      }
      try Simulation.run { timeline in
        RealWork.run { _ = mayGiveBack.signal() }
        XCTAssertEqual(permit.wait(timeout: .now() + 30), .success)
        XCTAssertEqual(timeline.elapsed, .zero)
        permit.signal()
      }
    }

    func testAPermitThatIsKeptIsGivenBackOnlyByItsOwner() throws {
      let permit = DispatchSemaphore(value: 1)
      try Simulation.run { _ in permit.wait() }
      XCTAssertEqual(permit.wait(timeout: .now()), .timedOut)
      permit.signal()
    }

    func testARealMainThreadThatWaitsForASimulatedBlockGoesOn() async throws {
      let (queue, log) = (DispatchQueue(label: "database"), log)
      try await Simulation.run { _ in
        queue.async {
          RealWork.run {
            let hasBegun = DispatchSemaphore(value: 0)
            DispatchQueue.main.async {
              hasBegun.signal()
              queue.sync { log.add("real: \(Timeline.simulated == nil)") }
            }
            hasBegun.wait()
          }
          sleep(60)
        }
        try await Task.sleep(for: .seconds(1))
        await MainActor.run { log.stamp("simulated") }
      }
      XCTAssertEqual(log.lines, ["real: true", "60 s simulated"])
    }

    func testItAlsoGoesOnBesideAThreadThatKeepsWaking() async throws {
      try XCTSkipUnless(runsSlowTests)
      startPeriodicThread { [log] in log.lines.isEmpty }
      try await testARealMainThreadThatWaitsForASimulatedBlockGoesOn()
    }

    func testAThreadThatWaitsForAGroupOfTheSimulationsStaysReal() async throws {
      let (group, done, log) = (DispatchGroup(), DispatchSemaphore(value: 0), log)
      let (hasEntered, isWaiting) = (DispatchSemaphore(value: 0), DispatchSemaphore(value: 0))
      Thread.detachNewThread {
        hasEntered.wait()
        isWaiting.signal()
        group.wait()
        log.add("real: \(Timeline.simulated == nil)")
        done.signal()
      }
      try await Simulation.run { _ in
        group.enter()
        RealWork.run { blocking { _ = (hasEntered.signal(), isWaiting.wait(), usleep(10_000)) } }
        group.leave()
      }
      blocking { done.wait() }
      XCTAssertEqual(log.lines, ["real: true"])
    }

    func testATestThatIsCancelledWhileItWaitsForItsTurnSaysSo() async throws {
      let (mayEnd, begun) = (DispatchSemaphore(value: 0), AsyncStream<Void>.makeStream())
      let line = #line + 2
      let first = Task {
        try await Simulation.run { _ in
          RealWork.run { blocking { _ = (begun.continuation.finish(), mayEnd.wait()) } }
        }
      }
      for await _ in begun.stream {}
      let capture = FailureCapture()
      let second = FailureCapture.$current.withValue(capture) {
        Task { try await Simulation.run { _ in XCTFail("It ran.") } }
      }
      await Timeline().settle()
      second.cancel()
      let result = await second.result
      mayEnd.signal()
      try await first.value
      XCTAssertThrowsError(try result.get())
      XCTAssertEqual(
        capture.hints.map(\.message),
        [
          """
          This test was cancelled, as by its time limit, before its simulation had begun.

          Simulations take turns, and the one at NeighbourTests.swift:\(line) was running. Allow for that \
          wait in the limit, or look for the simulations that take long.
          """
        ])
    }

    func testValuesOfAPoolThreadAreNotReleasedOutsideASimulation() async throws {
      final class Resource: Sendable {
        let log: Log
        init(_ log: Log) { self.log = log }
        deinit { log.add("released") }
      }
      let (log, thread) = (log, Locked(""))
      var key = pthread_key_t()
      pthread_key_create(&key) { $0.map { Unmanaged<Resource>.fromOpaque($0).release() } }
      defer { pthread_key_delete(key) }
      try await Simulation.run { [key] _ in
        await onAQueue {
          Thread.current.threadDictionary["resource"] = Resource(log)
          pthread_setspecific(key, Unmanaged.passRetained(Resource(log)).toOpaque())
          let link = try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/thread-self")
          thread.replace(with: "/proc/" + (link ?? ""))
        }
      }
      // An idle thread ends after some real time.
      while access(thread.value, F_OK) == 0 { try await Task.sleep(for: .milliseconds(20)) }
      XCTAssertEqual(log.lines, [])
    }

    // On Apple's systems a `Thread` fails by name, and an operation from before stays real.
    #if REACHES_LIBRARIES
      func testAnOperationThatIsSetOffWaitsForARealOneThatSlipsIn() async throws {
        let (queue, first, log) = (OperationQueue(), BlockOperation {}, log)
        queue.maxConcurrentOperationCount = 1
        let dependent = BlockOperation { log.add("inside: \(Timeline.simulated != nil)") }
        dependent.addDependency(first)
        try await Simulation.run { _ in queue.addOperation(dependent) }
        try await Simulation.run { _ in
          first.start()
          // Its slot is free until this job ends.
          let hasBegun = DispatchSemaphore(value: 0)
          RealWork.run {
            Thread.detachNewThread {
              queue.addOperation { _ = (hasBegun.signal(), usleep(50_000), log.add("real")) }
            }
            blocking { hasBegun.wait() }
          }
        }
        XCTAssertEqual(log.lines, ["real", "inside: true"])
      }

      func testAnExplorationWhoseRunsEachLeaveAThreadGetsThroughThemAll() async {
        let before = Self.threadCount
        let exploration = await Simulation.explore(runs: 10_000) { _ in
          Thread.detachNewThread { DispatchSemaphore(value: 0).wait() }
        }
        XCTAssertEqual(exploration.runs, 10_000)
        XCTAssertNil(exploration.failure)
        await Timeline().settle()
        XCTAssertLessThan(Self.threadCount, before + 50)
      }
    #endif

    private static var threadCount: Int {
      (try? FileManager.default.contentsOfDirectory(atPath: "/proc/self/task").count) ?? .max / 2
    }
  }

  #if compiler(>=6.2) && DEBUG
    @Suite struct RemadeStaticTests {
      private enum Logging {
        static let count = Locked(0)
        static let shared: Int = {
          count.withLock { $0 += 1 }
          DispatchQueue.global().async {}
          precondition(count.value == 1)
          return 1
        }()
      }

      /// Other tests may block all of Swift's pool while they wait for this one's simulation.
      private final class OwnThreads: TaskExecutor {
        func enqueue(_ job: UnownedJob) {
          Thread.detachNewThread { job.runSynchronously(on: self.asUnownedTaskExecutor()) }
        }
      }

      private actor Store {
        static let cleaner = Task { try await Task.sleep(for: .seconds(3600)) }

        func save(after begin: @Sendable () -> Void = {}) {
          begin()
          _ = Self.cleaner
        }
      }

      @Test func aSimulationThatNeedsTheActorOfAWaitingReaderFailsByName() async throws {
        let (store, made) = (Store(), AsyncStream<Void>.makeStream())
        let isInside = DispatchSemaphore(value: 0)
        // A detached task is no part of this test, which therefore counts as its neighbour.
        let simulation = Task.detached {
          try await failuresOfSimulation { _ in
            _ = Store.cleaner
            RealWork.run { blocking { _ = (made.continuation.finish(), isInside.wait()) } }
            await store.save()
          }
        }
        await withTaskExecutorPreference(OwnThreads()) {
          for await _ in made.stream {}
          await store.save { isInside.signal() }
        }
        Store.cleaner.cancel()
        let headline = try #require(try await simulation.value.headlines.first)
        #expect(
          headline.contains("cleaner")
            && headline.contains("is shared with the test aSimulationThatNeeds"))
      }

      /// The trap ends the process, so this test starts one of its own.
      @Test func aTrapInAnInitializerThatRunsAgainNamesTheStatic() async throws {
        let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent])
        {
          for _ in 1...2 { try await Simulation.run { _ in _ = Logging.shared } }
        }
        let output = String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
        #expect(
          output.contains("shared") && output.contains("trapped while its initializer ran again."),
          "\(output)")
        #expect(output.contains("into a static of its own."))
      }
    }
  #endif
#endif
