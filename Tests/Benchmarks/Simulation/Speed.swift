import Foundation
import UnderstudySimulation

let speedBenchmarks: [Benchmark] = [
  Benchmark("simulation.step") {
    let times = try await best(of: 5, stepsOffMain, stepsOnMain, injectedSteps)
    report("one step", times[0] * 1e3, "µs", beside: "an injected clock's", times[2] * 1e3)
    report("one step on the main actor", times[1] * 1e3, "µs", beside: "the same", times[2] * 1e3)
    let isOver = Tally()
    Thread.detachNewThread { while isOver.count == 0 {} }
    let crowded = try await best(of: 5, stepsOffMain)
    isOver.add()
    report(
      "1,000 steps beside a thread that burns CPU", crowded[0] * 1e3, "ms", beside: "alone",
      times[0] * 1e3, target: .atMost(3))
  },

  Benchmark("simulation.empty") {
    let times = try await best(
      of: 5, { try await emptySimulations(1000) },
      { try await seconds { for _ in 0..<1000 { try await Timeline().run {} } } })
    report(
      "an empty simulation", times[0] * 1e3, "µs", beside: "an empty timeline.run", times[1] * 1e3,
      target: .atMost(1))
    let before = (memory: allocatedMegabytes, threads: threadCount)
    _ = try await emptySimulations(runs(100_000))
    report(
      "memory after \(runs(100_000)) more", allocatedMegabytes, "MB", beside: "before",
      before.memory,
      target: .atMost(1.1))
    report("threads", threadCount, "", beside: "before", before.threads)
  },

  Benchmark("simulation.tasks") {
    let times = try await best(of: 3, { try await sleepers(3000) }, { try await sleepers(30_000) })
    report(
      "30,000 tasks", times[1] * 1e3, "ms", beside: "3,000", times[0] * 1e3, target: .atMost(13))
  },

  Benchmark("simulation.outside") {
    let before = try await best(of: 5, actorCalls)
    try await Simulation.run { _ in }
    let after = try await best(of: 5, actorCalls)
    report(
      "an actor call outside", after[0] * 1e3, "ns", beside: "before the first simulation",
      before[0] * 1e3, target: .atMost(1.5))
    let system = dlopen("libc.so.6", RTLD_NOW)
    for (name, measure) in [("clock reading", clockReadings), ("lock", locks)] where system != nil {
      let times = try await best(of: 9, { measure(dlopen(nil, RTLD_NOW)) }, { measure(system) })
      report(
        "a \(name) outside", times[0] * 1e3, "ns", beside: "the system's own", times[1] * 1e3,
        target: .atMost(1.5))
    }
  },
  Benchmark("simulation.leaks") {
    for (name, body) in [
      ("whose task ignores its cancellation beside a timer", leaveATaskAndATimer),
      ("that remakes a singleton", useASingleton),
    ] {
      for _ in 0..<200 { try await Simulation.run(body) }
      let (before, count) = (allocatedMegabytes, runs(2000))
      for _ in 0..<count { try await Simulation.run(body) }
      report("a run \(name) leaks", (allocatedMegabytes - before) * 1e3 / Double(count), "kB")
    }
  },
]

private func leaveATaskAndATimer(_: Timeline) async {
  RunLoop.main.add(Timer(timeInterval: 1, repeats: true) { _ in }, forMode: .common)
  Task { while true { try? await Task.sleep(for: .seconds(1)) } }
  try? await Task.sleep(for: .seconds(3))
}

private func useASingleton(_: Timeline) async {
  final class Outbox: Sendable {
    static let shared = Outbox()
    let (items, input) = AsyncStream<Int>.makeStream()
    init() {
      _ = NotificationCenter.default.addObserver(forName: nil, object: nil, queue: nil) { _ in }
      Task { for await _ in items {} }
    }
  }
  Outbox.shared.input.yield(1)
}

// Each calls the function of that name in an image, a million times.

private func clockReadings(in image: UnsafeMutableRawPointer?) -> Double {
  typealias Read = @convention(c) (clockid_t, UnsafeMutablePointer<timespec>) -> Int32
  var (read, time, count) = (
    unsafeBitCast(dlsym(image, "clock_gettime"), to: Read.self), timespec(), 0
  )
  return seconds { while count < 1_000_000 { count += 1 + Int(read(CLOCK_REALTIME, &time)) } }
}

private func locks(in image: UnsafeMutableRawPointer?) -> Double {
  typealias Change = @convention(c) (UnsafeMutablePointer<pthread_mutex_t>) -> Int32
  let (lock, unlock) = (
    unsafeBitCast(dlsym(image, "pthread_mutex_lock"), to: Change.self),
    unsafeBitCast(dlsym(image, "pthread_mutex_unlock"), to: Change.self)
  )
  var (mutex, count) = (pthread_mutex_t(), 0)
  return seconds {
    while count < 1_000_000 { count += 1 + Int(lock(&mutex)) + Int(unlock(&mutex)) }
  }
}

func emptySimulations(_ count: Int) async throws -> Double {
  try await seconds { for _ in 0..<count { try await Simulation.run { _ in } } }
}

private var threadCount: Double {
  Double((try? FileManager.default.contentsOfDirectory(atPath: "/proc/self/task").count) ?? 0)
}

private func stepsOffMain() async throws -> Double {
  try await seconds {
    let ticks = try await Simulation.run { await countTicks(1000, on: $0) }
    try require(ticks == 1000, "\(ticks) ticks")
  }
}

@MainActor private func stepsOnMain() async throws -> Double {
  try await seconds {
    var ticks = 0
    try await Simulation.run { timeline in
      Task {
        while true {
          try await Task.sleep(for: .seconds(1))
          ticks += 1
        }
      }
      await timeline.advance(by: .seconds(1000))
    }
    try require(ticks == 1000, "\(ticks) ticks")
  }
}

private func injectedSteps() async -> Double {
  let timeline = Timeline()
  let ticker = Task { while true { try await timeline.clock.sleep(for: .seconds(1)) } }
  defer { ticker.cancel() }
  return await seconds { await timeline.advance(by: .seconds(1000)) }
}

private func sleepers(_ count: Int) async throws -> Double {
  try await seconds {
    try await Simulation.run { timeline in
      try await withThrowingTaskGroup(of: Void.self) { group in
        timeline.limits.events = .max
        for index in 1...count { group.addTask { try await Task.sleep(for: .seconds(index)) } }
        try await group.waitForAll()
      }
      try require(timeline.elapsed == .seconds(count), "it ended at \(timeline.elapsed)")
    }
  }
}

private func actorCalls() async -> Double {
  actor Counter {
    var count = 0
    func add() { count += 1 }
  }
  let counter = Counter()
  return await seconds { for _ in 0..<1_000_000 { await counter.add() } }
}
