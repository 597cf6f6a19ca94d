import RaceScenarios
import Races
import Understudy

private struct Race: Sendable {
  let name: String
  let isRight: @Sendable (Timeline, _ isFixed: Bool) async throws -> Bool

  func explore(isFixed: Bool, runs: Int, base: UInt64 = 0) async -> Exploration {
    await Timeline.explore(runs: runs, seeds: .fixed(base: base)) { timeline in
      try require(await isRight(timeline, isFixed), name)
    }
  }
}

private let search = Race(name: "stale search result") { timeline, isFixed in
  let field: any SearchField.Type = isFixed ? FixedSearchField.self : StaleSearchField.self
  return await searchTwice(in: field, on: timeline) == "results for cat"
}

private let refresh = Race(name: "double token refresh") { timeline, isFixed in
  let store: any TokenStore.Type = isFixed ? FixedTokenStore.self : DoubleRefreshingStore.self
  return try await countRefreshes(by: store, on: timeline) == 1
}

private let spinner = Race(name: "timer that races a response") { timeline, isFixed in
  let screen: any LoadingScreen.Type = isFixed ? FixedLoadingScreen.self : LateSpinnerScreen.self
  return try await loadFeed(on: screen, timeline) == "feed"
}

let explorationBenchmarks: [Benchmark] = [
  Benchmark("exploration.bugs") {
    for race in [search, refresh, spinner] {
      var (runs, departures) = (0, 0)
      for base in 1...50 as ClosedRange<UInt64> {
        let result = await race.explore(isFixed: false, runs: 100, base: base)
        try require(
          result.failure?.isRepeatable == true && result.runs > 1,
          "\(race.name), base seed \(base): \(result)")
        runs = max(runs, result.runs)
        departures = max(departures, result.failure?.departures.count ?? 0)
      }
      report(
        "\(race.name), worst of 50 base seeds: found in", Double(runs), "runs", target: .atMost(100)
      )
      report("  shrunk to", Double(departures), "departures", target: .atMost(3))
      let fixed = await race.explore(isFixed: true, runs: 1000)
      try require(fixed.failure == nil, "the fix for the \(race.name) failed: \(fixed)")
      report("  the fix passed", Double(fixed.runs), "runs", target: .atLeast(1000))
    }
  },

  Benchmark("exploration.speed") {
    var memory: [Double] = []
    var time = 0.0
    for (base, runs) in [(0, 1000), (1, 9000)] as [(UInt64, Int)] {
      time += try await seconds {
        let result = await search.explore(isFixed: true, runs: runs, base: base)
        try require(result.runs == runs && result.failure == nil, "\(result)")
      }
      memory.append(residentMegabytes)
    }
    report("the search sample", 10_000 / time, "runs a second")
    report(
      "memory after 10,000 runs", memory[1], "MB", beside: "after 1,000", memory[0],
      target: .atMost(1.2))
  },
]
