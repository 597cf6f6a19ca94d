import CUnderstudySimulation
import Foundation

/// A zone and a locale, with the calendar that goes with them.
///
/// There is one instance for each combination, which is never released: values that follow the device
/// call into its objects without retaining them.
final class RegionalSettings: Sendable {
  private static let all = Locked<[[String]: RegionalSettings]>([:])
  private static let first = Locked<RegionalSettings?>(nil)

  let timeZone: TimeZone
  /// What calendars and formatters use: `NSTimeZone.default`, which the app may set.
  let defaultZone: TimeZone
  let locale: Locale
  let calendar: Calendar

  static var initial: RegionalSettings {
    if let known = first.value { return known }
    let new = with(timeZone: .gmt, locale: Locale(identifier: "en_US"))
    first.replace(with: new)
    return new
  }

  /// Those of the caller's simulation. A static's initializer that reads them belongs to that.
  static func current(taking kind: Int = US_TOOK_OBJECT) -> RegionalSettings? {
    Launch.current(taking: kind)?.settings
  }

  static func with(timeZone: TimeZone, defaultZone: TimeZone? = nil, locale: Locale)
    -> RegionalSettings
  {
    // Only their names are kept, since the values may themselves follow the device.
    let names = [timeZone.identifier, (defaultZone ?? timeZone).identifier, locale.identifier]
    if let known = all.withLock({ $0[names] }) { return known }
    let new = onTheMachine { RegionalSettings(names[0], default: names[1], locale: names[2]) }
    return all.withLock { all in
      if let rival = all[names] { return rival }
      all[names] = new
      return new
    }
  }

  private init(_ zoneName: String, default defaultName: String, locale localeName: String) {
    timeZone = TimeZone(identifier: zoneName) ?? .gmt
    defaultZone = TimeZone(identifier: defaultName) ?? .gmt
    locale = Locale(identifier: localeName)
    var calendar = Calendar(identifier: locale.calendar.identifier)
    (calendar.locale, calendar.timeZone) = (locale, defaultZone)
    self.calendar = calendar
  }

  var preferredLanguages: [String] {
    [locale.identifier.prefix { $0 != "@" }.replacingOccurrences(of: "_", with: "-")]
  }
}

/// Runs `body` with the machine's settings and folders, of which a static's initializer takes nothing.
///
/// Unlike `RealWork.run`, this also holds before the first simulation.
func onTheMachine<Value>(_ body: () throws -> Value) rethrows -> Value {
  us_this_thread().pointee.outside += 1
  defer { us_this_thread().pointee.outside -= 1 }
  return try body()
}
