import Foundation
import SimulationScenarios
import TestSupport
import Testing
import UnderstudySimulation

@Suite struct LockRaceTests {
  /// The benchmark repeats these with 20 sets of seeds, and the fixes with 10,000 runs.
  @available(macOS 15, iOS 18, *)
  @Test(arguments: LockBug.allCases.filter { $0 != .closedTwice || isDebugBuild && seesMutex })
  func theBugIsFoundAndItsFixHolds(_ bug: LockBug) async throws {
    var result: Exploration?
    let found = await failures {
      result = await Simulation.explore { _ in #expect(await bug.isRight(isFixed: false)) }
    }
    let failure = try #require(result?.failure)
    #expect(found.count == 1 && failure.isRepeatable)
    #expect((1...2).contains(failure.departures.count))
    await Simulation.explore { _ in #expect(await bug.isRight(isFixed: true)) }
  }

  #if DEBUG
    @Test func aQueueThatWaitsForItselfIsReportedWithBothLines() async throws {
      let (queue, line) = (DispatchQueue(label: "store"), #line + 2)
      let found = try await failuresOfSimulation { _ in
        queue.sync {
          queue.sync {}
        }
      }
      let entry =
        #"waits for the queue "store" in .*:\#(line + 1)\)\n +task 1 took it in .*:\#(line)\)"#
      #expect(found.first?.message.range(of: entry, options: .regularExpression) != nil, "\(found)")
    }

    // In Apple's ways on Linux, the line that takes a lock is the stand-in's.
    #if REACHES_LIBRARIES || canImport(Darwin)
      @Test func aDeadlockSaysWhoHoldsWhatAndLetsGoOfIt() async {
        let locks = [NSLock(), NSLock()]
        let line = #line + 4
        let found = await failures {
          await Simulation.explore { _ in
            await together(2) { role in
              locks[role].withLock {
                locks[1 - role].withLock {}
              }
            }
          }
        }
        #expect(
          found.headlines == [
            "The simulation is deadlocked at 0 s: its locks or queues wait for each other."
          ])
        let place = #"closure in LockRaceTests\.\w+ \(LockRaceTests\.swift:"#
        for (waiter, holder) in [(2, 3), (3, 2)] {
          let entry =
            "block \(waiter) waits for a lock in \(place)\(line + 1)\\)\n +block \(holder) took it in \(place)\(line)\\)"
          #expect(
            found.first?.message.range(of: entry, options: .regularExpression) != nil, "\(found)")
        }
        #expect(locks.allSatisfy { $0.try() && $0.unlock() == () })
      }
    #endif
  #endif

  @Test func anActorOrASerialQueueStaysTakenAtASwitch() async {
    actor Till {
      let total = Guarded(0)
      func add() { total.value += 1 }
    }
    await Simulation.explore { _ in
      let (till, queue, total) = (Till(), DispatchQueue(label: "serial"), Guarded(0))
      async let first: Void = till.add()
      async let second: Void = till.add()
      await together(2) { _ in queue.sync { total.value += 1 } }
      _ = await (first, second)
      #expect(till.total.value == 2 && total.value == 2)
    }
  }

  // In Apple's ways on Linux, the stand-in cannot tell Foundation's calls from the app's.
  #if REACHES_LIBRARIES || canImport(Darwin)
    @Test func theLocksOfFoundationAndOfTheMocksAreNoSwitches() async {
      await Simulation.explore { _ in
        let (log, stub) = (Log(), MethodStub<Int, Void>())
        await together(2) { role in
          log.add("\(role)")
          _ = (DateFormatter().string(from: Date()), Operation().isReady, stub.calls)
          log.add("\(role)")
        }
        #expect(log.lines[0] == log.lines[1])
      }
    }
  #endif

  @Test func aTaskThatHoldsALockAcrossAnAwaitThatDoesNotSuspendKeepsItsThread() async {
    await Simulation.explore { _ in
      let count = Guarded(0, lock: NSRecursiveLock())
      @Sendable func add() async {
        blocking { count.lock.lock() }
        let before = count.value
        await withUnsafeContinuation { done in
          count.value = before + 1
          count.lock.unlock()
          done.resume()
        }
      }
      async let first: Void = add()
      async let second: Void = add()
      _ = await (first, second)
      #expect(count.value == 2)
    }
  }

  // The runtime calls the handler inside a lock of its own. On Apple's systems that lock is out of
  // reach, so the test fails as blocked in a way that the simulation cannot see.
  #if REACHES_LIBRARIES
    @Test func aCancellationHandlerMayWaitForALockThatItsTaskHolds() async {
      await Simulation.explore { _ in
        let count = Guarded(0)
        let task = Task {
          await withTaskCancellationHandler {
            count.change { _ in _ = sleep(1) }
          } onCancel: {
            count.change { $0 += 1 }
          }
        }
        await onAQueue { task.cancel() }
        await task.value
        #expect(count.value <= 1)
      }
    }
  #endif
}
