import Foundation
import TestSupport
import Testing
import UnderstudySimulation

#if canImport(XCTest)
  import XCTest

  /// XCTests, because they run alone: nothing else then keeps the process from being idle, and they may
  /// take the runtime's hook. The limits of real time are the subject.
  final class NeverHangingTests: XCTestCase {
    private static let noLimit = Timeline.Limits(stuck: .seconds(3600))
    private static let short = Timeline.Limits(busy: .milliseconds(50))

    #if os(Linux)
      /// A deadlock is certain only if no thread will wake by itself, and the sanitizer keeps one that does.
      private func skipUnderThreadSanitizer() throws {
        try XCTSkipIf(isUnderThreadSanitizer)
      }

      // On Apple's systems a deadlock shows only after `limits.stuck`.
      func testADeadlockFailsAtOnceAndListsWhatWaits() async throws {
        try skipUnderThreadSanitizer()
        let parking = Parking()
        let line = #line + 2
        let found = try await failures {
          try await Simulation.run(limits: Self.noLimit) { _ in
            try await Task.sleep(for: .seconds(2))
            await Task { await parking.park() }.value
          }
        }
        XCTAssertEqual(found.map(\.line), [line])
        let lines = found.first?.message.components(separatedBy: "\n") ?? []
        XCTAssertEqual(
          lines.map { $0.components(separatedBy: ", last seen").first },
          [
            "The simulation is deadlocked at 2 s: every task waits, and nothing is scheduled.", "",
            "Waiting:", "  task 1", "  task 2", "", "Transcript:",
            "  2 s  clock     sleep of 2 s ends",
            "",
            "Look for a continuation that is never resumed, a signal that never comes, or tasks that wait for each other.",
          ])
        #if os(Linux) && DEBUG
          XCTAssertTrue(lines[4].contains("last seen in Parking.park (Helpers.swift:"), lines[4])
        #endif
      }

      func testAWaitThatNothingCanAnswerFailsAtOnceInItsOwnWords() async throws {
        try skipUnderThreadSanitizer()
        let found = try await failures {
          try await Simulation.run(limits: Self.noLimit) { _ in
            _ = try await MockNetwork().nextRequest()
          }
        }
        XCTAssertEqual(found.headlines, ["Expected another request, but none can come."])
        XCTAssertEqual(found.first?.message.contains("waits, and nothing is scheduled."), true)
      }
    #endif

    func testRealWorkThatMayStillAnswerIsWaitedFor() async throws {
      let (mayGoOn, isDone) = (DispatchSemaphore(value: 0), DispatchSemaphore(value: 0))
      DispatchQueue.global().async {
        mayGoOn.wait()
        usleep(50_000)
        isDone.signal()
      }
      try await Simulation.run { _ in
        mayGoOn.signal()
        blocking { isDone.wait() }
      }
      let neighbour = Task { try await Task.sleep(for: .milliseconds(50)) }
      let value: Void? = try? await Simulation.run { _ in try await neighbour.value }
      XCTAssertNotNil(value)
    }

    func testAHangBesideATickerShowsWhatWaits() async throws {
      let found = try await failuresOfSimulation(limits: .init(events: 10)) { _ in
        startTimer(1, repeats: true) { _ in }
        await Parking().park()
      }
      XCTAssertEqual(found.map { $0.message.contains("Waiting:\n  task 1") }, [true])
    }

    func testADeadlockNamesTheQueueThatItHoldsUp() async throws {
      let found = try await failuresOfSimulation(limits: .init(stuck: .milliseconds(50))) { _ in
        let (queue, signal) = (DispatchQueue(label: "store"), DispatchSemaphore(value: 0))
        queue.async { signal.wait() }
        queue.async { signal.signal() }
        await Parking().park()
      }
      XCTAssertEqual(
        found.map { $0.message.contains("it holds up 1 job on the queue \"store\"") }, [true])
    }

    func testAnEndlessLoopFails() async throws {
      let isOver = Locked(false)
      let found = try await failures {
        try await Simulation.run(limits: Self.short) { _ in while !isOver.value {} }
      }
      isOver.replace(with: true)
      XCTAssertEqual(
        found.headlines,
        [
          "The simulation cannot move on from 0 s: its tasks have run for 0.05 s without all waiting."
        ])
      let message = try XCTUnwrap(found.first?.message)
      XCTAssert(
        message.hasSuffix(
          "Look for a loop that never waits. Time stands still while code runs, so a loop that watches a clock "
            + "needs a sleep. If it only needs longer, raise timeline.limits.busy."))
      #if os(Linux) && DEBUG
        XCTAssert(
          message.contains(
            "It was last seen in closure in NeverHangingTests.testAnEndlessLoopFails"), message)
      #endif
    }

    func testPollingForSomethingThatNeedsTimeIsNamed() async throws {
      let found = try await failures {
        try await Simulation.run(limits: Self.short) { _ in
          let end = Date() + 1
          while Date() < end { await Task.yield() }
        }
      }
      XCTAssertEqual(
        found.map { $0.message.components(separatedBy: "\n\n").last },
        [
          "A task polls with Task.yield(), so time cannot pass. Put a Task.sleep in its loop, or await "
            + "what it polls for."
        ])
    }

    #if REACHES_LIBRARIES
      // On Apple's systems time waits for the whole process.
      func testANeighboursLoopCountsForNothing() async throws {
        let isOver = Locked(false)
        Thread.detachNewThread { while !isOver.value {} }
        defer { isOver.replace(with: true) }
        try await Simulation.run(limits: Self.short) { timeline in
          for _ in 0..<100 { try await Task.sleep(for: .seconds(1)) }
          XCTAssertEqual(timeline.elapsed, .seconds(100))
        }
      }
    #endif

    @MainActor func testOnTheMainActor() async throws {
      let elapsed = try await Simulation.run { timeline in
        try await Task.sleep(for: .seconds(60))
        MainActor.assertIsolated()
        return timeline.elapsed
      }
      XCTAssertEqual(elapsed, .seconds(60))
    }

    func testAHookThatAnotherLibraryHasTakenFailsTheTest() async throws {
      typealias Enqueue = @convention(thin) (UnownedJob) -> Void
      typealias Hook = @convention(thin) (UnownedJob, Enqueue) -> Void
      try await Simulation.run { _ in }
      let symbol = try XCTUnwrap(dlsym(dlopen(nil, RTLD_NOW), "swift_task_enqueueGlobal_hook"))
      let hook = symbol.assumingMemoryBound(to: Hook?.self)
      hook.pointee = { $1($0) }
      let found = try await failures { try await Simulation.run { _ in XCTFail("It ran.") } }
      hook.pointee = nil
      XCTAssertEqual(
        found.map(\.message),
        [
          """
          The simulation cannot own its tasks: another library has replaced the hook of Swift's global \
          executor, as withMainSerialExecutor does.

          Do not use both in one test process, or inject timeline.clock and the mocks instead.
          """
        ])
      try await Simulation.run { _ in XCTAssertEqual(Date(), Timeline.defaultStart) }
    }

    #if os(Linux)
      // On Apple's systems a deadlock shows only after `limits.stuck`.
      func testADeadlockAndALostContinuationAreFindings() async throws {
        try skipUnderThreadSanitizer()
        for isAwaited in [true, false] {
          var result: Exploration?
          let found = await failures {
            result = await Simulation.explore(limits: Self.noLimit) { _ in
              let (parking, counter) = (Parking(), Counter())
              let waiter = Task {
                await counter.add()
                await parking.park()
              }
              Task { parking.release() }
              if isAwaited { await waiter.value }
            }
          }
          XCTAssertEqual(result?.failure?.departures.count, 1)
          XCTAssertEqual(
            found.headlines,
            [
              isAwaited
                ? "The simulation is deadlocked at 0 s: every task waits, and nothing is scheduled."
                : "A task waits for ever: the test has returned, and cancelling does not wake it."
            ])
        }
      }
    #endif
  }
#endif

#if compiler(>=6.1)
  @Suite struct TraitFailureTests {
    @Test func aDeadlockedTestFailsAtItsOwnLineAndReturns() async throws {
      let (test, parking) = (try #require(Test.current), Parking())
      let found = try await failures {
        try await SimulatedTrait.simulated.provideScope(for: test, testCase: nil) {
          Simulation.timeline.limits.stuck = .milliseconds(10)
          await parking.park()
          Issue.record("A test that was given up on ran again.")
        }
      }
      parking.release()
      await Timeline().settle()
      #expect(found.map(\.line) == [test.sourceLocation.line])
    }
  }
#endif
