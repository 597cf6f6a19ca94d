import Foundation
import UnderstudyCore

/// Works out the delay that an app had in mind when it set a timer's fire date.
enum FireDate {
  /// Foundation cuts every later fire date, `distantFuture` included, to this one in 2128.
  private static let latest = Date(timeIntervalSinceReferenceDate: 4_039_289_856)

  /// The delay from now, or nil for a timer that is paused.
  ///
  /// - Parameters:
  ///   - timer: The timer to read.
  ///   - clock: The timeline's date, and whether the app can have worked from that.
  ///   - realNow: The real date.
  ///   - age: How much real time may have passed since the date was set, if that is known.
  static func delay(
    of timer: Timer, on clock: (now: Date, wasShown: Bool)? = nil, realNow: Date = Date(),
    age: TimeInterval = 0
  ) -> Duration? {
    let date = timer.fireDate
    guard date < latest else { return nil }
    let real = date.timeIntervalSince(realNow)
    if let (now, wasShown) = clock {
      let virtual = date.timeIntervalSince(now)
      if isVirtual(virtual, ratherThan: real, wasShown: wasShown) { return duration(virtual) }
    }
    // A repeating timer remembers its interval, which is usually its first delay as well.
    let lag = timer.timeInterval - real
    if real > 0, (0...max(age, 0.1)).contains(lag), real > timer.timeInterval / 2 {
      return duration(timer.timeInterval)
    }
    return duration(roundedUp(real, age: age))
  }

  /// The same where the app knows no other clock than the timeline's.
  static func exactDelay(of timer: Timer, from now: Date) -> Duration? {
    guard timer.fireDate < latest else { return nil }
    let seconds = timer.fireDate.timeIntervalSince(now)
    // A date keeps too few digits for a sixtieth of a second.
    let isInterval = timer.timeInterval > 0 && abs(seconds - timer.timeInterval) < 1e-6
    return isInterval ? Duration(clampingSeconds: timer.timeInterval) : duration(seconds)
  }

  /// A number of seconds to the microsecond, which is all that a date keeps. Never negative.
  static func duration(_ seconds: TimeInterval) -> Duration {
    guard seconds > 0 else { return .zero }
    guard seconds < 1e12 else { return Duration(clampingSeconds: seconds) }
    return .microseconds(Int64((seconds * 1e6).rounded()))
  }

  /// Tells the two clocks apart, from how far the date lies ahead of each.
  private static func isVirtual(
    _ virtual: TimeInterval, ratherThan real: TimeInterval, wasShown: Bool
  ) -> Bool {
    let (near, far) = (min(abs(virtual), abs(real)), max(abs(virtual), abs(real)))
    let isClearlyNearerOne = far > 86_400 && far > near * 10
    if isClearlyNearerOne, near == abs(virtual) { return true }
    // Only the real clock leaves a stray fraction. A date that is likely to be real must be the
    // rounder to count, or a real one would pass by chance now and then.
    guard wasShown else { return !isClearlyNearerOne && isMultiple(virtual, of: 1) }
    return isMultiple(virtual, of: isClearlyNearerOne ? 1 : 0.001)
  }

  /// To within the rounding of a date.
  static func isMultiple(_ seconds: TimeInterval, of unit: TimeInterval) -> Bool {
    abs(seconds - (seconds / unit).rounded() * unit) < 3e-7
  }

  /// Gives back the real time that has passed since the date was worked out.
  private static func roundedUp(_ seconds: TimeInterval, age: TimeInterval) -> TimeInterval {
    func rounded(to step: TimeInterval) -> TimeInterval {
      ((seconds - 1e-6) / step).rounded(.up) * step
    }
    let step = seconds > 5 ? 0.1 : seconds > 0.1 ? 0.05 : 0.01
    let coarse = [1, 0.5].map(rounded).first { age > step && $0 - seconds <= age }
    return coarse ?? rounded(to: step)
  }
}
