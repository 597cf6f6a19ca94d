import Foundation

extension Duration {
  /// The longest delay that a timeline or a mock accepts.
  package static let longestDelay: Duration = .seconds(100 * 365 * 86_400 as Int64)

  package static let nanosecond = Duration(nanoseconds: 1)

  /// A delay that never passes.
  package static let never: Duration = longestDelay * 2

  private static let longestInNanoseconds: Duration = .seconds(9_000_000_000 as Int64)
  private static let shortestInNanoseconds: Duration = .zero - longestInNanoseconds

  /// Converts without trapping: a value that is huge, infinite or not a number becomes a duration
  /// beyond `longestDelay`, which validation then refuses.
  package init(clampingSeconds seconds: Double) {
    let bound = 1e15
    self = .seconds(seconds.isNaN ? bound : Swift.min(Swift.max(seconds, -bound), bound))
  }

  /// Equivalent to `nanoseconds(_:)`, which is generic and takes twenty times as long in a debug
  /// build.
  package init(nanoseconds: Int64) {
    self.init(
      secondsComponent: nanoseconds / 1_000_000_000,
      attosecondsComponent: nanoseconds % 1_000_000_000 * 1_000_000_000)
  }

  /// Real time since some fixed moment. Unlike Swift's clocks, it is real inside a simulation too.
  package static var uptime: Duration { RealWork.run { reading(CLOCK_MONOTONIC) } ?? .zero }

  /// What one of the system's clocks shows.
  package static func reading(_ clock: clockid_t) -> Duration? {
    var time = timespec()
    guard clock_gettime(clock, &time) == 0 else { return nil }
    return Duration(
      secondsComponent: Int64(time.tv_sec),
      attosecondsComponent: Int64(time.tv_nsec) * 1_000_000_000)
  }

  package var timeInterval: TimeInterval { self / Duration(nanoseconds: 1_000_000_000) }

  /// The nearest whole number of nanoseconds, saturating at about 290 years.
  package var nanoseconds: Int64 {
    guard self < Self.longestInNanoseconds else { return .max }
    guard self > Self.shortestInNanoseconds else { return .min }
    let (seconds, attoseconds) = components
    let half: Int64 = attoseconds < 0 ? -500_000_000 : 500_000_000
    return seconds * 1_000_000_000 + (attoseconds + half) / 1_000_000_000
  }

  /// The duration in seconds with no more digits than it needs, such as "1.5 s".
  package var readable: String {
    let total = nanoseconds
    guard total != .max, total != .min else { return String(format: "%.3g s", timeInterval) }
    let whole = "\(total < 0 ? "-" : "")\(total.magnitude / 1_000_000_000)"
    let fraction = total.magnitude % 1_000_000_000
    guard fraction > 0 else { return whole + " s" }
    var digits = String(1_000_000_000 + fraction).dropFirst()
    while digits.last == "0" { digits.removeLast() }
    return "\(whole).\(digits) s"
  }
}

extension DispatchTime {
  /// The moment of real time that lies `delay` ahead.
  package static func after(_ delay: Duration) -> DispatchTime {
    .now() + Swift.min(Swift.max(delay, .zero), .longestDelay).timeInterval
  }
}
