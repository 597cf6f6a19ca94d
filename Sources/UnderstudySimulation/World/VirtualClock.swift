import CUnderstudySimulation
import Foundation

/// What the clocks show in a simulation, and how long its waits last.
final class VirtualClock: Sendable {
  private struct State {
    /// The waits that have taken no time, since time last moved.
    var emptyWaits = (at: Duration.zero, count: 0)
    var isLate = false
  }

  /// Uptime goes on from the real one, so an instant from before the simulation is past.
  let uptimeAtStart = Duration.seconds(Duration.uptime.components.seconds + 1)
  /// The same for Swift's two clocks, where those do not read the C library's.
  let instantsAtStart: [any InstantProtocol] =
    Scheduler.seesAllQueues ? [] : [ContinuousClock.now, SuspendingClock.now]
  private let timeline: Timeline
  private let state = Locked(State())

  init(_ timeline: Timeline) { self.timeline = timeline }

  var uptime: Duration { uptimeAtStart + timeline.elapsed + lateness }

  var date: Date { timeline.wallClock.now + lateness.timeInterval }

  var sinceEpoch: Duration {
    // Whole seconds and the rest are kept apart, so that a `Date` that is made of them is the same.
    let seconds = timeline.wallClock.now.timeIntervalSinceReferenceDate
    let whole = seconds.rounded(.down)
    return Duration(clampingSeconds: whole + Date.timeIntervalBetween1970AndReferenceDate)
      + Duration(clampingSeconds: seconds - whole) + lateness
  }

  /// A delay that was worked out in floating point, without the nanosecond that this may lose.
  static func delay(nanoseconds: some BinaryInteger) -> Duration? {
    guard nanoseconds >= 0, nanoseconds <= Duration.longestDelay.nanoseconds else { return nil }
    let (microseconds, rest) = (Int64(nanoseconds) + 1).quotientAndRemainder(dividingBy: 1000)
    return rest <= 2 ? .microseconds(microseconds) : .nanoseconds(nanoseconds)
  }

  /// The same for one that was worked out from dates, which keep microseconds.
  static func delay(seconds: Double) -> Duration? {
    seconds < Duration.longestDelay.timeInterval
      ? .microseconds(Int64((max(seconds, 0) * 1e6).rounded())) : nil
  }

  /// How long a wait with no time left takes.
  /// A loop that polls must let time pass at last, as it really would.
  func lengthOfEmptyWait() -> Duration {
    let now = timeline.elapsed
    return state.withLock { state in
      state.emptyWaits = (now, state.emptyWaits.at == now ? state.emptyWaits.count + 1 : 1)
      return state.emptyWaits.count > 100 ? .milliseconds(1) : .zero
    }
  }

  /// Loops such as `Thread.sleep` wait again and again for what rounding has left. Once that shows,
  /// the next reading of a clock at this instant is a microsecond late.
  func didEndEmptyWait() { state.withLock { $0.isLate = $0.emptyWaits.count > 5 } }

  private var lateness: Duration {
    let waitedAt = state.withLock { state -> Duration? in
      defer { state.isLate = false }
      return state.isLate ? state.emptyWaits.at : nil
    }
    return waitedAt != nil && waitedAt == timeline.elapsed ? .microseconds(1) : .zero
  }
}
