import Foundation
import PlainApp
import TestWorkloads
import UnderstudySimulation

/// The timeline's exactness scenarios with nothing injected: four fifths alone, and one fifth 16 at
/// a time beside neighbours.
let simulationExactnessBenchmark = Benchmark("simulation.exactness") {
  let (total, done, wrong) = (runs(100_000), Tally(), Tally())

  @Sendable func run(_ count: Int, seed: UInt64) async {
    var random = SeededGenerator(seed: seed)
    for _ in 0..<count {
      let (name, isRight) = scenarios[Int(random.next() % UInt64(scenarios.count))]
      if (try? await Simulation.run { try await isRight($0) }) != true {
        say("  wrong: \(name), \(seed == 0 ? "alone" : "beside neighbours")")
        wrong.add()
      }
      done.add()
    }
  }

  let each = total / 5 / 16
  report(
    "\(total - each * 16) runs alone", await seconds { await run(total - each * 16, seed: 0) }, "s")
  let crowded = await seconds {
    await runNeighbours(seed: 100) {
      await withTaskGroup(of: Void.self) { group in
        for seed in 1...16 as ClosedRange<UInt64> { group.addTask { await run(each, seed: seed) } }
      }
    }
  }
  report("\(each * 16) runs, 16 at a time beside busy neighbours", crowded, "s")
  report(
    "\(scenarios.count) scenarios", Double(wrong.count), "wrong of \(done.count)",
    target: .atMost(0))
  try require(wrong.count == 0, "virtual time was not exact")
}

private typealias SimulatedScenario = (
  name: String, isRight: @Sendable (Timeline) async throws -> Bool
)

private actor Singleton {
  static let shared = Singleton()

  func work() async { await Workload.continuation.perform() }
}

private let scenarios: [SimulatedScenario] =
  Workload.allCases.map { workload -> SimulatedScenario in
    (
      "\(workload)",
      { await countTicks(2, on: $0) { await workload.perform(chainLength: 100) } == 2 }
    )
  } + [
    (
      "an actor that all share",
      { await countTicks(2, on: $0) { await Singleton.shared.work() } == 2 }
    ),
    ("search with debounce", searchWithDebounce), ("back-off after a timeout", backOff),
  ]

@MainActor @Sendable private func searchWithDebounce(on timeline: Timeline) async -> Bool {
  let network = MockNetwork()
  network.stub(.get, "https://example.com/search?q=sw").json(["Sweden"]).delay(.seconds(5))
  network.stub(.get, "https://example.com/search?q=swift").json(["Swift"]).delay(.seconds(1))
  let model = SearchModel()
  model.type("sw")
  await timeline.advance(by: .seconds(1))
  model.type("swift")
  await timeline.advance(by: .milliseconds(1300))
  return model.results == ["Swift"] && network.cancelledRequests.count == 1
    && timeline.pendingCount == 0
}

@Sendable private func backOff(on timeline: Timeline) async throws -> Bool {
  let network = MockNetwork()
  network.stub(.post, "/token").json(["token": "t", "expiresIn": 30])
  network.stub(.get, "/report").neverRespond().then().fail(.serverError).then().text("done")
  guard let base = URL(string: "https://example.com") else { return false }
  let data = try await RetryingClient(base: base).get("report")
  return data == Data("done".utf8) && timeline.elapsed.components.seconds == 63
    && network.requests.count == 5
}

/// How often a one-second ticker has finished its work when that many seconds have passed.
func countTicks(
  _ count: Int, on timeline: Timeline, _ work: @escaping @Sendable () async -> Void = {}
) async -> Int {
  let ticks = Tally()
  Task {
    while true {
      try await Task.sleep(for: .seconds(1))
      await work()
      ticks.add()
    }
  }
  await timeline.advance(by: .seconds(count))
  return ticks.count
}
