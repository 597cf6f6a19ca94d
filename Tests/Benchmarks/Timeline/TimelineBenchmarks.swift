import Foundation
import TestWorkloads
import Understudy

let timelineBenchmarks: [Benchmark] = [
  Benchmark("timeline.step") {
    let steps = 1000
    let times = try await best(
      of: 5,
      {
        let timeline = Timeline()
        var ticks = 0
        let time = await seconds {
          ticks = await countTicks(on: timeline.clock) {
            await timeline.advance(by: .seconds(steps))
          }
        }
        try require(ticks == steps, "\(ticks) ticks in \(steps) s")
        return time / Double(steps) * 1e6
      },
      {
        let clock = YieldingClock()
        var ticks = 0
        let time = await seconds {
          ticks = await countTicks(on: clock) { await clock.advance(by: .seconds(steps)) }
        }
        return time / Double(max(ticks, 1)) * 1e6
      })
    report("one async step", times[0], "µs", beside: "the yielding clock", times[1])
  },

  Benchmark("timeline.wrong-results") {
    let runs = 100 * Workload.allCases.count
    var wrong = (timeline: 0.0, yielding: 0.0)
    for run in 0..<runs {
      let workload = Workload.allCases[run % Workload.allCases.count]
      let (timeline, clock) = (Timeline(), YieldingClock())
      if await countTicks(
        on: timeline.clock, workload, during: { await timeline.advance(by: .seconds(3)) }) != 3
      {
        wrong.timeline += 1
      }
      if await countTicks(on: clock, workload, during: { await clock.advance(by: .seconds(3)) })
        != 3
      {
        wrong.yielding += 1
      }
    }
    report("the timeline", wrong.timeline, "wrong of \(runs)", target: .atMost(0))
    report("the yielding clock", wrong.yielding, "wrong of \(runs)")
  },

  Benchmark("timeline.events") {
    for (order, isShuffled) in [("in order", false), ("at random times", true)] {
      let times = try await best(
        of: 2, { try fire(100_000, isShuffled: isShuffled) },
        { try fire(1_000_000, isShuffled: isShuffled) },
        { try fire(1_000_000, isShuffled: isShuffled, cancels: false) })
      report(
        "scheduling and firing one event of a million \(order)", times[2], "µs")
      report(
        "1,000,000 events \(order), a third cancelled", times[1] * 1e3, "ms", beside: "100,000",
        times[0] * 1e3, target: .atMost(13))
    }
  },

  Benchmark("timeline.memory") {
    let before = residentMegabytes
    let timeline = Timeline()
    var sum = 0
    for index in 0..<1_000_000 { timeline.schedule(after: .seconds(index)) { sum += index } }
    try require(timeline.pendingCount == 1_000_000, "\(timeline.pendingCount) pending")
    report("1,000,000 pending events", peakMegabytes - before, "MB", target: .atMost(200))
  },
]

/// How often a one-second ticker has finished its work by the time that `advance` returns.
func countTicks(
  on clock: some Clock<Duration>, _ workload: Workload? = nil, during advance: () async -> Void
) async -> Int {
  let ticks = Tally()
  let ticker = Task {
    while true {
      try await clock.sleep(for: .seconds(1))
      await workload?.perform(chainLength: 100)
      ticks.add()
    }
  }
  await advance()
  let count = ticks.count
  ticker.cancel()
  _ = await ticker.result
  return count
}

/// The seconds that it takes to schedule `count` events, cancel a third and fire the rest.
private func fire(_ count: Int, isShuffled: Bool, cancels: Bool = true) throws -> Double {
  var random = SeededGenerator(seed: 1)
  var fired = 0
  let action = { fired += 1 }
  let time = seconds {
    let timeline = Timeline()
    var cancelled: [ScheduledEvent] = []
    for index in 0..<count {
      let delay = isShuffled ? Int(random.next() % 1_000_000_000) : index
      let event = timeline.schedule(after: .microseconds(delay), action)
      if cancels, index % 3 == 2 { cancelled.append(event) }
    }
    for event in cancelled { event.cancel() }
    timeline.advance(by: .seconds(1000))
  }
  try require(fired == count - (cancels ? count / 3 : 0), "\(fired) of \(count) fired")
  return time
}
