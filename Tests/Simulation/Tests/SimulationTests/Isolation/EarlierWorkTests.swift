import Foundation
import TestSupport
import Testing
import UnderstudySimulation

@Suite struct EarlierWorkTests {
  private let log = Log()

  @Test(arguments: [false, true]) func aTaskThatIsWokenJoinsAndReachesNoHost(isOnMain: Bool)
    async throws
  {
    let server = try LoopbackServer { _ in [.reply("200 OK")] }
    let url = try #require(URL(string: server.base))
    let (jobs, input) = AsyncStream<Void>.makeStream()
    @Sendable func work(isolation: isolated (any Actor)?) async throws {
      for await _ in jobs {
        try await Task.sleep(for: .seconds(60))
        _ = try await URLSession.shared.data(from: url)
        log.stamp("sent \(MainThread.isCurrent)")
      }
    }
    let worker = Task { try await work(isolation: isOnMain ? MainActor.shared : nil) }
    await Timeline().settle()
    for _ in 1...2 {
      try await Simulation.run { timeline in
        MockNetwork().stub("*")
        input.yield()
        await timeline.runUntilIdle()
      }
    }
    input.finish()
    try await worker.value
    #expect(
      log.lines == ["60 s sent \(isOnMain)", "60 s sent \(isOnMain)"] && server.requests.isEmpty)
  }

  @Test func oneThatStillSleepsAtTheEndFinishesItsSleepInside() async throws {
    let (jobs, input) = AsyncStream<Void>.makeStream()
    let worker = Task {
      for await _ in jobs { break }
      try await Task.sleep(for: .seconds(7200))
      return Timeline.simulated?.elapsed
    }
    await Timeline().settle()
    try await Simulation.run { timeline in
      input.yield()
      await timeline.advance(by: .seconds(3600))
    }
    #expect(try await worker.value == .seconds(7200))
  }

  @Test func aTestsOwnTaskThatIsWokenStaysOutside() async throws {
    let (parking, isParked) = (Parking(), Timeline())
    let other = Task {
      await isParked.settle()
      try await Simulation.run { _ in parking.release() }
    }
    await parking.park()
    #expect(Timeline.simulated == nil)
    try await other.value
  }

  // On Apple's systems Foundation starts a `Thread` out of reach, so it is not known as the app's.
  #if REACHES_LIBRARIES
    @Test(arguments: [false, true]) func aThreadThatIsWokenJoins(usesCondition: Bool) async throws {
      let (semaphore, condition, count) = (DispatchSemaphore(value: 0), NSCondition(), Locked(0))
      Thread.detachNewThread { [log] in
        for round in 1...2 {
          if usesCondition {
            condition.withLock { while count.value < round { condition.wait() } }
          } else {
            semaphore.wait()
          }
          sleep(60)
          log.stamp("worked")
        }
      }
      for _ in 1...2 {
        await Timeline().settle()
        try await Simulation.run { timeline in
          count.withLock { $0 += 1 }
          if usesCondition { condition.withLock { condition.signal() } } else { semaphore.signal() }
          await timeline.runUntilIdle()
        }
      }
      #expect(log.lines == ["60 s worked", "60 s worked"])
    }
  #endif
}
