import Foundation
import TestSupport
import Testing
import UnderstudySimulation

@Suite struct SynchronousTests {
  private func advanceLetsTheWorkRun() throws {
    let log = Log()
    let elapsed = try Simulation.run { timeline in
      Task { @MainActor in
        try await Task.sleep(for: .seconds(60))
        DispatchQueue.global().async { log.stamp("done") }
      }
      timeline.advance(by: .seconds(59))
      #expect(log.lines.isEmpty)
      timeline.advance(until: { !log.lines.isEmpty })
      return timeline.elapsed
    }
    #expect(log.lines == ["60 s done"] && elapsed == .seconds(60))
  }

  @Test(arguments: 0..<8) func onThePool(_: Int) throws { try advanceLetsTheWorkRun() }

  @MainActor @Test(arguments: 0..<8) func onTheMainActor(_: Int) throws {
    try advanceLetsTheWorkRun()
  }

  @MainActor @Test(.simulated) func insideAnotherSimulation() throws {
    try advanceLetsTheWorkRun()
    #expect(Simulation.timeline.elapsed == .zero)
  }

  @Test func anErrorComesOut() {
    struct Broken: Error {}
    #expect(throws: Broken.self) { try Simulation.run { _ in throw Broken() } }
  }

  @Test func advanceRunsTheCallersOwnRunLoop() throws {
    let log = Log()
    try Simulation.run { timeline in
      _ = Timer.scheduledTimer(withTimeInterval: 1, repeats: true) { _ in log.stamp("tick") }
      timeline.advance(by: .seconds(2))
    }
    #expect(log.lines == ["1 s tick", "2 s tick"])
  }

  @MainActor @Test func aDeadlockGivesTheThreadBack() throws {
    let found = try failures {
      try Simulation.run(limits: .init(stuck: .milliseconds(50))) { _ in
        let signal = DispatchSemaphore(value: 0)
        DispatchQueue.main.async { signal.signal() }
        signal.wait()
        Issue.record("It went on.")
      }
    }
    #expect(
      found.headlines == [
        "The simulation is deadlocked at 0 s: every task waits, and nothing is scheduled."
      ])
    #expect(found.first?.message.contains("thread 1 waits for a semaphore") == true)
  }
}
