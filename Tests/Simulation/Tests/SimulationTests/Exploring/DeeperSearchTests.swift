import Foundation
import TestSupport
import Testing
import UnderstudySimulation

#if os(Linux)
  import Synchronization
#endif

/// Returns the failure that an exploration finds, which does not reach the test.
func finding(_ body: @escaping @Sendable (Timeline) async throws -> Void) async -> Exploration
  .Failure?
{
  var result: Exploration?
  _ = await failures { result = await Simulation.explore(runs: 100, body) }
  return result?.failure
}

@Suite struct DeeperSearchTests {
  private actor AsyncLock {
    private var (isHeld, waiting) = (false, [UnsafeContinuation<Void, Never>]())

    func lock() async {
      if isHeld { await withUnsafeContinuation { waiting.append($0) } } else { isHeld = true }
    }

    func unlock() { if waiting.isEmpty { isHeld = false } else { waiting.removeFirst().resume() } }

    nonisolated func hold(with other: AsyncLock) async {
      await lock()
      await other.lock()
      await other.unlock()
      await unlock()
    }
  }

  @Test func aSeedSwitchesBetweenCallsToTwoActors() async {
    let failure = await finding { _ in
      let (north, south) = (AsyncLock(), AsyncLock())
      async let one: Void = north.hold(with: south)
      async let two: Void = south.hold(with: north)
      _ = await (one, two)
    }
    #expect(
      failure?.message.hasPrefix("The simulation is deadlocked") == true && failure?.seed != 0)
  }

  // On Apple's systems even a free `Mutex` calls a replaced lock, so this switch is not needed there.
  #if REACHES_LIBRARIES
    @Test func aSeedSwitchesBetweenACheckForCancellationAndAFreeMutex() async {
      final class Slot: Sendable { let waiter = Mutex<UnsafeContinuation<Void, Never>?>(nil) }
      let failure = await finding { _ in
        let slot = Slot()
        let task = Task {
          await withTaskCancellationHandler {
            await withUnsafeContinuation { waiter in
              if Task.isCancelled { return waiter.resume() }
              slot.waiter.withLock { $0 = waiter }
            }
          } onCancel: {
            slot.waiter.withLock { $0.take() }?.resume()
          }
        }
        await Task.yield()
        task.cancel()
        await task.value
      }
      #expect(
        failure?.message.hasPrefix("The simulation is deadlocked") == true && failure?.seed != 0)
    }
  #endif
}
