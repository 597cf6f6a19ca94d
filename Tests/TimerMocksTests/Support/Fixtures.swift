import Foundation
import Testing
import TimerMocks

/// A record of calls that any thread can add to.
func spy<Value>(of type: Value.Type = String.self) -> MethodStub<Value, Void> {
  MethodStub(returning: ())
}

/// A timer as an app makes it by hand. Unlike one from `schedule`, it never reports a change.
func bareTimer(
  at date: Date, every interval: TimeInterval? = nil, _ action: @escaping @Sendable () -> Void = {}
) -> Timer {
  Timer(fire: date, interval: interval ?? 0, repeats: interval != nil) { _ in action() }
}

/// The two ways in which a timer reaches a scheduler.
enum TimerOrigin: CaseIterable {
  case schedule, add

  /// Starts a timer that records the elapsed time of each firing.
  func start(
    on timeline: Timeline, seconds: Int, repeats: Bool = false,
    _ fired: MethodStub<Duration, Void>
  ) -> Timer {
    let scheduler = timeline.timerScheduler
    let action: @Sendable () -> Void = { fired(timeline.elapsed) }
    if self == .schedule {
      return repeats
        ? scheduler.schedule(every: .seconds(seconds), action)
        : scheduler.schedule(after: .seconds(seconds), action)
    }
    let delay = TimeInterval(seconds)
    let timer = bareTimer(at: timeline.now + delay, every: repeats ? delay : nil, action)
    scheduler.add(timer, forMode: .common)
    return timer
  }
}

final class Captured: Sendable {}
