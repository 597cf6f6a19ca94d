// Only Linux has a fixed number of threads in the pool, and an exit test keeps them from other tests.
#if os(Linux) && compiler(>=6.2)
  import Foundation
  import TestSupport
  import Testing
  import UnderstudySimulation

  @globalActor private actor Shared {
    static let shared = Shared()
  }

  /// Fills Swift's pool with tests that wait in line, and then queues a real task on the shared actor.
  private func blockThePool() {
    let hasBegun = DispatchSemaphore(value: 0)
    for _ in 0..<ProcessInfo.processInfo.activeProcessorCount {
      Task.detached {
        hasBegun.signal()
        try blocking { Result { try Simulation.run { _ in } } }.get()
      }
      hasBegun.wait()
    }
    Task.detached { @Shared in }
  }

  private func expectFailureInABlockedPool() async throws {
    let found = try await failuresOfSimulation { _ in
      RealWork.run(blockThePool)
      await Task { @Shared in }.value
    }
    #expect(
      found.headlines == [
        "The simulation cannot move on: it waits for a task outside it, and no thread is free to run that task."
      ])
  }

  @Suite struct BlockedPoolTests {
    @Test func aSimulationThatNeedsOneOfItsThreadsFails() async {
      await #expect(processExitsWith: .success) { try await expectFailureInABlockedPool() }
    }

    @Test(.enabled(if: runsSlowTests)) func itAlsoFailsBesideAThreadThatKeepsWaking() async {
      await #expect(processExitsWith: .success) {
        startPeriodicThread { true }
        try await expectFailureInABlockedPool()
      }
    }
  }
#endif
