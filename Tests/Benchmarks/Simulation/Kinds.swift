import Foundation
import UnderstudySimulation

/// Each kind's commonest act, by injection and in a simulation, few times and many. Requests and
/// sockets are among the network's benchmarks.
let kindBenchmarks: [Benchmark] = [
  compare("post") { timeline, count in
    let (center, heard) = (MockNotificationCenter(timeline: timeline), Tally())
    let token = center.notificationCenter.addObserver(forName: ping, object: nil, queue: nil) { _ in
      heard.add()
    }
    for _ in 0..<count { center.notificationCenter.post(name: ping, object: nil) }
    center.notificationCenter.removeObserver(token)
    return heard.count
  },

  compare("fix") { timeline, count in
    let fetcher = MockLocationFetcher(timeline: timeline)
    return try await timeline.run {
      var fixes = 0
      for index in 0..<count {
        let latitude = Double(index % 80)
        fetcher.move(to: Location(latitude: latitude, longitude: 0))
        if try await fetcher.currentLocation().coordinate.latitude == latitude { fixes += 1 }
      }
      return fixes
    }
  },

  compare("lookup") { timeline, count in
    let geocoder = MockGeocoder(timeline: timeline)
    geocoder.stub(
      "Oslo", Placemark(coordinate: Coordinate(latitude: 60, longitude: 11), name: "Oslo"))
    return try await timeline.run {
      var found = 0
      for _ in 0..<count { found += try await geocoder.placemarks(for: "Oslo").count }
      return found
    }
  },

  compare("timer") { timeline, count in await fireTimers(count, on: timeline) },

  Benchmark("simulation.pending") {
    for (name, body) in [
      ("block on a concurrent queue", submitBlocks), ("work item", delayWorkItems),
      ("run loop timer", startRunLoopTimers),
    ] {
      let times = try await best(
        of: 3, { try await timeEach(2000, body) }, { try await timeEach(20_000, body) })
      report(
        "one \(name) among 20,000", times[1], "µs", beside: "among 2,000", times[0],
        target: .atMost(1.5))
    }
  },
]

private let ping = Notification.Name("ping")

/// Does something `count` times, and returns how many of them had the right result.
private typealias Work = @Sendable (Timeline, _ count: Int) async throws -> Int

private func compare(_ name: String, _ work: @escaping Work) -> Benchmark {
  Benchmark("kinds.\(name)") {
    for count in [10, 5000] {
      let times = try await best(
        of: count == 10 ? 30 : 3, { try await timeEach(count, work) },
        { try await timeEach(count, isSimulated: false, work) })
      report("one of \(count), simulated", times[0], "µs", beside: "injected", times[1])
    }
  }
}

/// In microseconds, with a share of setting up.
private func timeEach(_ count: Int, isSimulated: Bool = true, _ work: @escaping Work) async throws
  -> Double
{
  let total = try await seconds {
    let done =
      isSimulated
      ? try await Simulation.run { try await work($0, count) } : try await work(Timeline(), count)
    try require(done == count, "\(done) of \(count)")
  }
  return total / Double(count) * 1e6
}

@MainActor private func fireTimers(_ count: Int, on timeline: Timeline) async -> Int {
  let fired = Tally()
  for index in 1...count {
    _ = timeline.timerScheduler.schedule(after: .seconds(index)) { fired.add() }
  }
  await timeline.runUntilIdle()
  return fired.count
}

@Sendable private func submitBlocks(on timeline: Timeline, count: Int) async -> Int {
  let (queue, done) = (DispatchQueue(label: "images", attributes: .concurrent), Tally())
  for _ in 0..<count { queue.async { done.add() } }
  await timeline.settle()
  return done.count
}

@Sendable private func delayWorkItems(on timeline: Timeline, count: Int) async -> Int {
  let done = Tally()
  for index in 1...count {
    DispatchQueue.global().asyncAfter(
      deadline: .now() + .seconds(index), execute: DispatchWorkItem { done.add() })
  }
  await timeline.runUntilIdle()
  return done.count
}

@MainActor @Sendable private func startRunLoopTimers(on timeline: Timeline, count: Int) async -> Int
{
  let fired = Tally()
  for index in 1...count {
    let timer = Timer(timeInterval: Double(index), repeats: false) { _ in fired.add() }
    RunLoop.main.add(timer, forMode: .common)
  }
  await timeline.runUntilIdle()
  return fired.count
}
