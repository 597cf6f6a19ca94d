import Foundation
import TestSupport
import Testing
import UnderstudySimulation

/// Work that never waits must still let other work run, as it would on a real machine.
@Suite struct FairnessTests {
  enum Lap: CaseIterable {
    case awaitOnThePool, callAnActor, callTheMainActor, takeALock, syncOnAQueue, pollASemaphore,
      readTheClock
  }

  private static func doNothing() async {}

  private func loop(_ lap: Lap, until isStopped: Locked<Bool>) async {
    let (counter, lock, queue) = (Counter(), NSLock(), DispatchQueue(label: "busy"))
    let semaphore = DispatchSemaphore(value: 0)
    while !isStopped.value {
      switch lap {
      case .awaitOnThePool: await Self.doNothing()
      case .callAnActor: await counter.add()
      case .callTheMainActor: await MainActor.run {}
      case .takeALock: lock.withLock {}
      case .syncOnAQueue: queue.sync {}
      case .pollASemaphore: _ = blocking { semaphore.wait(timeout: .now()) }
      case .readTheClock: _ = Date()
      }
    }
  }

  @Test(.simulated, arguments: Lap.allCases) func aLoopLetsTheTaskThatStopsItRun(_ lap: Lap) async {
    let isStopped = Locked(false)
    let (started, begin) = AsyncStream<Void>.makeStream()
    let looping = Task {
      begin.finish()
      await loop(lap, until: isStopped)
    }
    for await _ in started {}
    isStopped.replace(with: true)
    await looping.value
    #expect(Simulation.timeline.elapsed == .zero)
  }

  /// Real time is the subject.
  @Test(arguments: [Lap.callAnActor, .takeALock]) func aLoopThatNothingStopsIsNamed(_ lap: Lap)
    async throws
  {
    let isStopped = Locked(false)
    defer { isStopped.replace(with: true) }
    let found = try await failuresOfSimulation(limits: .init(busy: .milliseconds(50))) { _ in
      await loop(lap, until: isStopped)
    }
    #expect(
      found.headlines == [
        "The simulation cannot move on from 0 s: its tasks have run for 0.05 s without all waiting."
      ])
    // In Apple's ways on Linux, the line that takes a lock is the stand-in's.
    #if REACHES_LIBRARIES && DEBUG
      let place = #"It was last seen in .* \((FairnessTests|Helpers)\.swift:\d+\)"#
      #expect(found.first?.message.range(of: place, options: .regularExpression) != nil, "\(found)")
    #endif
  }

  @Test(.simulated) func anIterationThatBlocksLetsTheNextBegin() {
    let (log, handOver) = (Log(), DispatchSemaphore(value: 0))
    DispatchQueue.concurrentPerform(iterations: 3) { index in
      if index == 0 { handOver.wait() }
      sleep(1)
      if index == 2 { handOver.signal() }
      log.stamp("\(index)")
    }
    #expect(log.lines == ["1 s 1", "1 s 2", "2 s 0"])
  }

  @Test(.simulated) func iterationsThatNeverBlockRunInOrder() {
    let log = Log()
    DispatchQueue.concurrentPerform(iterations: 100) { log.add("\($0)") }
    #expect(log.lines == (0..<100).map { "\($0)" })
  }
}
