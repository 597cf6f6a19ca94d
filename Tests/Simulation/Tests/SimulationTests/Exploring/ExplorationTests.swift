import Foundation
import SimulationScenarios
import TestSupport
import Testing
import UnderstudySimulation

private actor Till {
  private(set) var total = 0

  func add(checkingWith counter: Counter) async {
    let before = total
    await counter.add()
    total = before + 1
  }
}

@Suite struct ExplorationTests {
  struct Wrong: Error {}

  private func explore(
    limits: Timeline.Limits = .init(),
    _ isRight: @escaping @Sendable (Timeline) async throws -> Bool
  ) async -> (failure: Exploration.Failure?, report: String) {
    var result: Exploration?
    let found = await failures {
      result = await Simulation.explore(limits: limits) {
        if try await !isRight($0) { throw Wrong() }
      }
    }
    return (result?.failure, found.map(\.message).joined())
  }

  @Test(arguments: Guarantee.allCases) func thereIsNoFalseAlarm(_ guarantee: Guarantee) async {
    await Simulation.explore(runs: 100) { _ in #expect(await guarantee.holds()) }
  }

  @Test func theReportShowsWhoRanInsideWhoseAwait() async throws {
    let (failure, report) = await explore { _ in
      let (till, counter) = (Till(), Counter())
      let first = Task { await till.add(checkingWith: counter) }
      let second = Task { await till.add(checkingWith: counter) }
      _ = await (first.value, second.value)
      return await till.total == 2
    }
    #expect(failure?.departures == ["switch: task 3 ran before task 2"])
    #if os(Linux) && DEBUG
      // The compiler chooses a step's line, and adds steps in closures when it measures coverage.
      let lanes = #"""
        \n  1  2  3(\n.*closure in.*)*
          .  \*     Till\.add \(ExplorationTests\.swift:\d+\) on Till
          .  \|  \*  (Till\.add|closure in).*   <- switch\n
        """#
      #expect(report.range(of: lanes, options: .regularExpression) != nil, "\(report)")
    #endif
    #expect(
      report.hasSuffix(
        """
        To replay it, call Simulation.explore(seed: \(failure?.seed ?? 0)) or set UNDERSTUDY_SEED=\
        \(failure?.seed ?? 0).
        A seed of task order belongs to one build of the code.
        """))
  }

  @Test func oneTaskGetsToRunFarAheadOfAnother() async {
    // The limit only cuts short the search for fewer switches, of which there are none.
    let (failure, report) = await explore(limits: .init(busy: .milliseconds(300))) { _ in
      let counter = Counter()
      let reader = Task { await counter.count }
      Task {
        for _ in 0..<20 {
          await counter.add()
          await Task.yield()
        }
      }
      return await reader.value < 20
    }
    #expect(failure?.isRepeatable == true)
    #expect(report.contains("  1. switch: task 3 ran before task 2, 20 times\n"))
    #expect(report.contains("task 2: ") && report.contains("task 3: "))
  }

  @Test func tasksThatWakeAtOneInstantRaceToo() async {
    let (failure, _) = await explore { _ in
      let (till, counter) = (Till(), Counter())
      try await withThrowingTaskGroup(of: Void.self) { group in
        for _ in 0..<2 {
          group.addTask {
            try await Task.sleep(for: .seconds(1))
            await till.add(checkingWith: counter)
          }
        }
        try await group.waitForAll()
      }
      return await till.total == 2
    }
    #expect(failure?.departures.count == 2)
  }

  #if REACHES_LIBRARIES
    // On Apple's systems a session's callbacks and random numbers are not seeded.
    @Test func aSeedReplaysThroughAllFourKinds() async {
      var all: Set<String> = []
      for seed in 0..<10 as Range<UInt64> {
        var runs: Set<String> = []
        for _ in 0..<3 {
          await Simulation.explore(seed: seed) { runs.insert(try await useAllFourKinds(on: $0)) }
        }
        #expect(runs.count == 1, "Seed \(seed):\n\(runs.joined(separator: "\n\n"))")
        all.formUnion(runs)
      }
      #expect(all.count > 5)
    }
  #endif

  @Test func realWorkThatMakesARunUnrepeatableIsNamed() async {
    let runs = Counter()
    let (failure, report) = await explore { timeline in
      await withCheckedContinuation { (done: CheckedContinuation<Void, Never>) in
        // An event fires only once the task is waiting.
        timeline.schedule(after: .zero) {
          RealWork.run { Thread.detachNewThread { done.resume() } }
        }
      }
      await runs.add()
      return await runs.count > 1
    }
    #expect(failure?.isRepeatable == false)
    #expect(
      report.contains("Real work took part in the run:\n  a task was woken by another thread"))
  }

  @Test func aLongExplorationShowsItsProgress() {
    let log = Log()
    let (notes, start) = (ProgressNotes(write: log.add), Duration.uptime)
    for second in 1...11 {
      notes.show("CartTests/test\(second), run 2 of 9", at: start + .seconds(second))
      notes.didFinishTest()
    }
    #expect(
      log.lines
        == [5, 10].map { "\($0 - 1) tests explored; now at CartTests/test\($0), run 2 of 9" })
  }
}
