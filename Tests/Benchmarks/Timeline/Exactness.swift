import Foundation
import TestWorkloads
import Understudy

/// A test whose result is wrong if time ever moves before woken work is done.
struct Scenario: Sendable {
  let name: String
  let isRight: @Sendable () async throws -> Bool
}

/// Runs the scenarios in a seeded mix: four fifths alone, one fifth 16 at a time with neighbours.
///
/// `UNDERSTUDY_RUNS` sets how many.
let exactnessBenchmark = Benchmark("exactness") {
  let runs = ProcessInfo.processInfo.environment["UNDERSTUDY_RUNS"].flatMap(Int.init) ?? 100_000
  try require(runs >= 80, "UNDERSTUDY_RUNS must be 80 or more")
  let (done, wrong) = (Tally(), Tally())

  @Sendable func run(_ count: Int, seed: UInt64) async {
    var random = SeededGenerator(seed: seed)
    for _ in 0..<count {
      let scenario = scenarios[Int(random.next() % UInt64(scenarios.count))]
      if (try? await scenario.isRight()) != true {
        say("  wrong: \(scenario.name), \(seed == 0 ? "alone" : "beside neighbours")")
        wrong.add()
      }
      done.add()
    }
  }

  let each = runs / 5 / 16
  let alone = await seconds { await run(runs - each * 16, seed: 0) }
  let crowded = await seconds {
    await runNeighbours(seed: 100) {
      await withTaskGroup(of: Void.self) { group in
        for seed in 1...16 as ClosedRange<UInt64> { group.addTask { await run(each, seed: seed) } }
      }
    }
  }
  report("\(runs - each * 16) runs alone", alone, "s")
  report("\(each * 16) runs, 16 at a time beside busy neighbours", crowded, "s")
  report(
    "\(scenarios.count) scenarios", Double(wrong.count), "wrong of \(done.count)",
    target: .atMost(0))
  try require(wrong.count == 0, "virtual time was not exact")
}

private let scenarios: [Scenario] =
  sampleScenarios
  + Workload.allCases.map { workload in
    Scenario(name: "\(workload)") {
      let timeline = Timeline()
      return await countTicks(on: timeline.clock, workload) {
        await timeline.advance(by: .seconds(2))
      } == 2
    }
  }
