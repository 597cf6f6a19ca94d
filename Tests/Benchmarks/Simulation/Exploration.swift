import Foundation
import SimulationScenarios
import TaskRaceScenarios
import UnderstudySimulation

extension TaskRace {
  fileprivate func explore(isFixed: Bool, runs: Int, base: UInt64 = 0) async -> Exploration {
    await Simulation.explore(runs: runs, seeds: .fixed(base: base)) { _ in
      try require(await isRight(isFixed: isFixed), "\(self)")
    }
  }
}

let simulationExplorationBenchmarks: [Benchmark] = [
  Benchmark("simulation.bugs") {
    for race in TaskRace.allCases {
      var (found, switches, hits) = (0, 0, 0)
      for base in 1...50 as ClosedRange<UInt64> {
        // The report is not for a test, so it is kept from the frameworks.
        let result = await FailureCapture.$current.withValue(FailureCapture()) {
          await race.explore(isFixed: false, runs: 100, base: base)
        }
        try require(result.failure?.isRepeatable == true && result.runs > 1, "\(race): \(result)")
        found = max(found, result.runs)
        switches = max(switches, result.failure?.departures.count ?? 0)
      }
      report(
        "\(race), worst of 50 base seeds: found in", Double(found), "runs", target: .atMost(100))
      report("  shrunk to", Double(switches), "switches", target: .atMost(3))
      for _ in 0..<1000 where await !race.isRight(isFixed: false) { hits += 1 }
      report("  on the real runtime it showed in", Double(hits), "of 1,000 runs")
      let fixed = await race.explore(isFixed: true, runs: runs(10_000))
      try require(fixed.failure == nil, "the fix for \(race) failed")
      report("  the fix passed", Double(fixed.runs), "runs")
    }
  },

  Benchmark("simulation.guarantees") {
    for guarantee in Guarantee.allCases {
      let result = await Simulation.explore(runs: runs(10_000)) { _ in
        try require(await guarantee.holds(), "\(guarantee)")
      }
      try require(result.failure == nil, "a false alarm: \(guarantee)")
      report("\(guarantee) held in", Double(result.runs), "runs")
    }
  },

  Benchmark("simulation.replay") {
    var (same, different) = (0, Set<String>())
    await runNeighbours(seed: 100) {
      for seed in 1...UInt64(runs(1000)) {
        var seen: [String] = []
        for _ in 0..<2 {
          await Simulation.explore(seed: seed) { seen.append(try await useAllFourKinds(on: $0)) }
        }
        if seen.count == 2, seen[0] == seen[1] { same += 1 }
        different.formUnion(seen)
      }
    }
    report(
      "with all four kinds, beside busy neighbours", Double(same),
      "of \(runs(1000)) seeds replayed",
      target: .atLeast(Double(runs(1000))))
    report("they gave", Double(different.count), "different transcripts")
    try require(same == runs(1000), "a seed did not replay")
  },

  Benchmark("simulation.explored-run") {
    let times = try await best(
      of: 5, { await seconds { _ = await TaskRace.cache.explore(isFixed: true, runs: 1000) } },
      { try await emptySimulations(1000) })
    report(
      "a run of the cache sample", times[0] * 1e3, "µs", beside: "an empty simulation",
      times[1] * 1e3,
      target: .atMost(3))
    let before = allocatedMegabytes
    _ = await TaskRace.cache.explore(isFixed: true, runs: runs(50_000))
    report(
      "memory after \(runs(50_000)) more", allocatedMegabytes, "MB", beside: "before", before,
      target: .atMost(1.1))
  },
]
