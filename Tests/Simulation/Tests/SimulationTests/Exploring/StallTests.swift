import Foundation
import TestSupport
import Testing
import UnderstudySimulation

@Suite struct StallTests {
  /// Takes a sleep for proof that a task has run.
  private func sleepAndCheck(for delay: Duration) async throws {
    let counter = Counter()
    Task { await counter.add() }
    try await Task.sleep(for: delay)
    #expect(await counter.count == 1)
  }

  @Test func noSeedStallsUnlessTheTestOptsIn() async {
    await Simulation.explore { _ in try await sleepAndCheck(for: .milliseconds(10)) }
  }

  @Test func aStallLetsASleepBeatReadyWorkAndIsShrunkAndNamed() async {
    let failure = await finding { timeline in
      timeline.mayStall(upTo: .milliseconds(50))
      try await sleepAndCheck(for: .milliseconds(10))
    }
    #expect(
      failure?.departures.map { $0.drop { $0 != ":" } }
        == [": ready work was held back for 0.01 s, and a timer beat it"])
  }

  @Test func workIsNeverLaterThanTheLimitHoweverManyTimersComeBetween() async {
    let lateness = Locked<Set<Duration>>([])
    await Simulation.explore(runs: 200) { timeline in
      timeline.mayStall(upTo: .milliseconds(20))
      for tick in 1...5 { timeline.schedule(after: .milliseconds(10 * tick)) {} }
      await Task { lateness.withLock { _ = $0.insert(timeline.elapsed) } }.value
    }
    #expect(lateness.value == [.zero, .milliseconds(10), .milliseconds(20)])
  }

  @Test(arguments: [nil, MainActor.shared, Counter()] as [(any Actor)?])
  func advanceEndsOnTimeAndWithAllWorkDone(on actor: (any Actor)?) async {
    await checkAdvance(on: actor)
  }

  private func checkAdvance(on actor: isolated (any Actor)?) async {
    await Simulation.explore { timeline in
      _ = actor  // Capturing it keeps the closure on that actor.
      timeline.mayStall(upTo: .milliseconds(50))
      let (log, began) = (Log(), timeline.elapsed)
      timeline.schedule(after: .milliseconds(10)) { Task { log.add("early") } }
      timeline.schedule(after: .milliseconds(20)) { Task { log.add("on time") } }
      timeline.schedule(after: .milliseconds(30)) { log.add("late") }
      await timeline.advance(by: .milliseconds(20))
      #expect(log.lines.sorted() == ["early", "on time"])
      #expect(timeline.elapsed - began == .milliseconds(20))
    }
  }

  @Test func thePlainRunNeverStalls() async throws {
    try await Simulation.run { timeline in
      timeline.mayStall(upTo: .seconds(1))
      for _ in 0..<50 { try await sleepAndCheck(for: .milliseconds(10)) }
    }
  }

  @Test func aNegativeLimitIsRefused() {
    failures { Timeline().mayStall(upTo: .seconds(-1)) }
      .expectOne("The longest stall is negative: -1 s. Pass zero or more.", line: #line - 1)
  }
}
