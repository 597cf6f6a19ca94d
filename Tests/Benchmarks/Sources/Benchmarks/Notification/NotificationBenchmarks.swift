import Foundation
import Understudy

let notificationBenchmarks: [Benchmark] = [
  Benchmark("notification.post") {
    let times = try await best(
      of: 5, { try microsecondsPerPost(on: MockNotificationCenter()) },
      { try microsecondsPerPost(on: NotificationCenter()) })
    report(
      "a post to one of 1,000 observed names", times[0], "µs",
      beside: "on a real center", times[1])
  }
]

private func microsecondsPerPost(on center: some NotificationPoster & NotificationObserver) throws
  -> Double
{
  let count = 20_000
  let seen = MethodStub<Int, Void>(returning: ())
  let keys = (0..<1000).map { NotificationKey<Int>("name \($0)") }
  let tokens = keys.map { key in center.observe(key) { seen($0) } }
  let time = withExtendedLifetime(tokens) {
    seconds { for index in 0..<count { center.post(keys[index % keys.count], index) } }
  }
  try require(seen.calls == Array(0..<count), "\(seen.calls.count) of \(count) posts arrived")
  return time * 1e6 / Double(count)
}
