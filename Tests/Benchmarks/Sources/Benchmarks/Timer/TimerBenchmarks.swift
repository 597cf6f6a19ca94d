import Foundation
import Understudy

let timerBenchmarks: [Benchmark] = [
  Benchmark("timer.schedule") {
    try await compareWithPlainEvents("timer from schedule(after:)", count: 20_000) {
      timeline, delay, action in
      timeline.timerScheduler.schedule(after: .seconds(delay), action)
    }
  },
  // These do not report changes, so each step looks at all that are pending.
  Benchmark("timer.bare") {
    try await compareWithPlainEvents("timer from add(_:forMode:)", count: 2_000) {
      timeline, delay, action in
      let date = timeline.now + TimeInterval(delay)
      let timer = Timer(fire: date, interval: 0, repeats: false) { _ in action() }
      timeline.timerScheduler.add(timer, forMode: .default)
    }
  },
  Benchmark("timer.dispatch") {
    try await compareWithPlainEvents("dispatch closure", count: 20_000) { timeline, delay, action in
      timeline.dispatchScheduler.schedule(after: .seconds(delay), action)
    }
  },
]

private typealias Schedule = (Timeline, _ seconds: Int, @escaping @Sendable () -> Void) -> Void

private func compareWithPlainEvents(_ what: String, count: Int, _ schedule: @escaping Schedule)
  async throws
{
  let plain: Schedule = { $0.schedule(after: .seconds($1), $2) }
  let times = try await best(
    of: 5, { try microsecondsEach(count, schedule) }, { try microsecondsEach(count, plain) })
  report(
    "scheduling and firing a \(what), \(count) pending", times[0], "µs",
    beside: "a plain event", times[1])
}

private func microsecondsEach(_ count: Int, _ schedule: Schedule) throws -> Double {
  let timeline = Timeline()
  let fired = MethodStub<Void, Void>(returning: ())
  let time = seconds {
    for delay in 1...count { schedule(timeline, delay) { fired() } }
    timeline.runUntilIdle()
  }
  try require(fired.calls.count == count, "\(fired.calls.count) of \(count) fired")
  return time * 1e6 / Double(count)
}
