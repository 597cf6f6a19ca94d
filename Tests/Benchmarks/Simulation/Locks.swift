import Foundation
import SimulationScenarios
import UnderstudySimulation

@available(macOS 15, iOS 18, *)
let lockBenchmarks: [Benchmark] = [
  Benchmark("simulation.lock-bugs") {
    for bug in LockBug.allCases {
      var (found, slowest, switches) = (0, 0, 0)
      for base in 1...20 as ClosedRange<UInt64> {
        let result = await FailureCapture.$current.withValue(FailureCapture()) {
          await Simulation.explore(seeds: .fixed(base: base)) { _ in
            try require(await bug.isRight(isFixed: false), "\(bug)")
          }
        }
        guard let failure = result.failure, failure.isRepeatable else { continue }
        (found, slowest, switches) = (
          found + 1, max(slowest, result.runs), max(switches, failure.departures.count)
        )
      }
      report(
        "\(bug) was found within 100 runs for", Double(found), "of 20 base seeds",
        target: .atLeast(19))
      say("    in at most \(slowest) runs, and shrunk to at most \(switches) switches")
      let fixed = await Simulation.explore(runs: runs(10_000)) { _ in
        try require(await bug.isRight(isFixed: true), "\(bug)")
      }
      try require(fixed.failure == nil, "the fix for \(bug) failed")
      report("  the fix passed", Double(fixed.runs), "runs")
    }
  },
  Benchmark("simulation.differential") {
    var different = 0
    for seed in 1...UInt64(runs(300)) {
      let program = RandomProgram(seed: seed)
      let differences = await program.differences()
      if !differences.isEmpty { say("  seed \(seed), \(program)\n    \(differences.sorted())") }
      different += differences.isEmpty ? 0 : 1
    }
    report(
      "of \(runs(300)) random programs", Double(different), "differ from the real runtime",
      target: .atMost(0))
  },
  Benchmark("simulation.many-locks") {
    let times = try await best(
      of: 3, { await exploreLocks(10_000) }, { await exploreLocks(100_000) })
    report(
      "10 runs with 100,000 locks", times[1] * 1e3, "ms", beside: "with 10,000", times[0] * 1e3,
      target: .atMost(13))
  },
]

private func exploreLocks(_ count: Int) async -> Double {
  await seconds {
    await Simulation.explore(runs: 10) { _ in
      let counter = Guarded(0)
      await together(2) { _ in for _ in 0..<count / 2 { counter.change { $0 += 1 } } }
      try require(counter.value == count, "an update was lost")
    }
  }
}
