import CUnderstudySimulation
import Foundation

/// What the clocks show in a simulation.
///
/// Sendable because `uptimeAtStart` is set before the first job runs, and never again.
final class VirtualClock: @unchecked Sendable {
  /// The latest uptime that any simulation has shown, in nanoseconds.
  private static let latestUptime = Locked(Int64(0))
  /// Dispatch's times overflow after 292 years, and one simulation may last 200. If earlier ones have used
  /// up more than this, uptime starts again from the real one.
  private static let longestLead = Duration.seconds(80 * 365 * 86_400 as Int64).nanoseconds
  /// One real uptime, with what Swift's two clocks showed then, for where those do not read the C
  /// library's. All simulations share it, or their instants would differ by the time between the readings.
  private static let reference: (uptime: Int64, instants: [any InstantProtocol]) = RealWork.run {
    (Duration.uptime.nanoseconds, [ContinuousClock.now, SuspendingClock.now])
  }

  private let timeline: Timeline
  private var uptimeAtStart: Int64 = 0

  init(_ timeline: Timeline) { self.timeline = timeline }

  /// Uptime goes on from the real one and from the last simulation's, so that an instant from before is
  /// past. It starts at a whole second, so that sums in floating point come out the same in each run.
  func start() {
    let (latest, real) = (Self.latestUptime.value, Duration.uptime.nanoseconds)
    let start = latest - real > Self.longestLead ? real : max(latest, real)
    uptimeAtStart = (start + 999_999_999) / 1_000_000_000 * 1_000_000_000
  }

  func end() { Self.latestUptime.replace(with: uptimeNanoseconds) }

  var uptimeNanoseconds: Int64 { uptimeAtStart + timeline.agenda.elapsedNanoseconds }

  var uptime: Duration { Duration(nanoseconds: uptimeNanoseconds) }

  var date: Date { timeline.wallClock.now }

  /// What one of Swift's two clocks shows.
  func instant<Instant: InstantProtocol>() -> Instant? {
    let passed =
      Duration(nanoseconds: uptimeNanoseconds - Self.reference.uptime) as? Instant.Duration
    return passed.flatMap {
      Self.reference.instants.lazy.compactMap { $0 as? Instant }.first?.advanced(by: $0)
    }
  }

  func reading(isWallClock: Bool) -> us_time {
    guard isWallClock else {
      let uptime = uptimeNanoseconds
      return us_time(seconds: uptime / 1_000_000_000, nanoseconds: uptime % 1_000_000_000)
    }
    // Whole seconds and the rest are kept apart, so that a `Date` which is made of them is the same.
    let seconds = min(max(date.timeIntervalSinceReferenceDate, -1e18), 1e18)
    let whole = seconds.rounded(.down)
    return us_time(
      seconds: Int64(whole + Date.timeIntervalBetween1970AndReferenceDate),
      nanoseconds: min(Int64(((seconds - whole) * 1e9).rounded()), 999_999_999))
  }

  /// A delay that was worked out in floating point, without the nanosecond that this may lose.
  static func delay(nanoseconds: Int64) -> Duration? {
    guard nanoseconds >= 0, nanoseconds <= longestDelay else { return nil }
    let rest = (nanoseconds + 1) % 1000
    return Duration(nanoseconds: rest <= 2 ? nanoseconds + 1 - rest : nanoseconds)
  }

  /// The same for one that was worked out from dates, which keep microseconds.
  static func delay(seconds: Double) -> Duration? {
    guard seconds * 1e9 < Double(longestDelay) else { return nil }
    return Duration(nanoseconds: seconds > 0 ? Int64((seconds * 1e6).rounded()) * 1000 : 0)
  }

  private static let longestDelay = Duration.longestDelay.nanoseconds
}
