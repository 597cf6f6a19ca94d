import Foundation

/// A call to `schedule(after:)` or `schedule(every:)`, exactly as it was made.
package struct TimerRequest: Sendable {
  /// The time to the first firing and, if the timer repeats, between firings.
  package let delay: Duration
  package let repeats: Bool
  package let tolerance: Duration
  package let origin: Origin
  /// Whether it came from an actor other than the main one, which the action would run outside.
  package let isFromOtherActor: Bool

  /// Foundation's stated minimum. On Linux an interval of zero would not repeat at all.
  private static let shortestInterval: TimeInterval = 0.0001

  func makeTimer(_ action: @escaping () -> Void) -> Timer {
    let seconds = max(delay.schedulableSeconds, repeats ? Self.shortestInterval : 0)
    // On Linux `Timer(timeInterval:repeats:block:)` is due at once, whatever the interval.
    let date = Date(timeIntervalSinceNow: seconds)
    #if canImport(Darwin)
      let confined = ConfinedAction(run: action)
      let timer = Timer(fire: date, interval: seconds, repeats: repeats) { _ in confined.run() }
    #else
      let timer = ReportingTimer(fire: date, interval: seconds, repeats: repeats, action: action)
    #endif
    timer.tolerance = tolerance.schedulableSeconds
    return timer
  }
}

/// A timer's action. It is safe because a scheduler fires on the thread that it is used from.
struct ConfinedAction: @unchecked Sendable {
  let run: () -> Void
}
