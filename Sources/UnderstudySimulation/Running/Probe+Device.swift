import Foundation

// The probes of the device's zone, locale and folders.
extension Probe {
  static let device: [Probe] = settings + folders + beyondTheLibraries + applesFolders

  private static let settings: [Probe] = [
    zone("TimeZone.current") { .current },
    zone("TimeZone.autoupdatingCurrent") { .autoupdatingCurrent },
    zone("NSTimeZone.default") { NSTimeZone.default },
    zone("Calendar.current") { Calendar.current.timeZone },
    zone("Calendar.autoupdatingCurrent") { Calendar.autoupdatingCurrent.timeZone },
    zone("Calendar(identifier:)") { Calendar(identifier: .gregorian).timeZone },
    zone("DateFormatter") { DateFormatter().timeZone },
    abroad("localtime_r") {
      var (seconds, local) = (0, tm())
      return localtime_r(&seconds, &local) != nil && local.tm_gmtoff == rareOffset
    },
    locale("Locale.current") { .current },
    locale("Locale.autoupdatingCurrent") { .autoupdatingCurrent },
    locale("NumberFormatter") { NumberFormatter().locale },
    abroad("Locale.preferredLanguages") { Locale.preferredLanguages == ["fo-DK"] },
    formatting("Date.formatted()") { $0.formatted() },
    formatting("Date.formatted(date:time:)") { $0.formatted(date: .omitted, time: .shortened) },
    formatting("FormatStyle.dateTime") { $0.formatted(.dateTime) },
    abroad("BinaryInteger.formatted()") {
      (-1000).formatted()
        == IntegerFormatStyle<Int>(locale: Locale(identifier: rareLocale)).format(-1000)
    },
    abroad("BinaryFloatingPoint.formatted()") {
      (-1.5).formatted()
        == FloatingPointFormatStyle<Double>(locale: Locale(identifier: rareLocale)).format(-1.5)
    },
  ]

  private static let folders: [Probe] = [
    folder("FileManager.temporaryDirectory") { FileManager.default.temporaryDirectory.path },
    folder("URL.temporaryDirectory") { URL.temporaryDirectory.path },
    folder("URL.homeDirectory") { URL.homeDirectory.path },
    folder("FileManager.urls(for:in:)") {
      FileManager.default.urls(for: .cachesDirectory, in: .userDomainMask).first?.path
    },
  ]

  #if REACHES_LIBRARIES || canImport(Darwin)
    private static let beyondTheLibraries: [Probe] = [
      folder("NSTemporaryDirectory") { NSTemporaryDirectory() },
      folder("NSHomeDirectory") { NSHomeDirectory() },
      folder("NSSearchPathForDirectoriesInDomains") {
        NSSearchPathForDirectoriesInDomains(.cachesDirectory, .userDomainMask, true).first
      },
      folder("FileManager.url(for:in:appropriateFor:create:)") {
        try? FileManager.default.url(
          for: .cachesDirectory, in: .userDomainMask, appropriateFor: nil, create: false
        ).path
      },
    ]
  #else
    private static let beyondTheLibraries: [Probe] = []
  #endif

  #if canImport(Darwin)
    private static let applesFolders: [Probe] = [
      folder("URL.documentsDirectory") { URL.documentsDirectory.path },
      folder("URL.libraryDirectory") { URL.libraryDirectory.path },
      folder("URL.cachesDirectory") { URL.cachesDirectory.path },
      folder("URL.applicationSupportDirectory") { URL.applicationSupportDirectory.path },
    ]
  #else
    private static let applesFolders: [Probe] = []
  #endif

  /// No machine is in this zone.
  private static let rareOffset = 4980
  private static let rareLocale = "fo_DK"

  /// It holds while the device has settings that the machine has not.
  private static func abroad(_ name: String, _ check: @escaping @Sendable () -> Bool) -> Self {
    owned(name) {
      let device = Launch.current()?.device
      device?.settings = .with(
        timeZone: TimeZone(secondsFromGMT: rareOffset) ?? .gmt,
        locale: Locale(identifier: rareLocale))
      defer { device?.settings = .initial }
      return check()
    }
  }

  private static func zone(_ name: String, _ read: @escaping @Sendable () -> TimeZone) -> Self {
    abroad(name) { read().secondsFromGMT(for: Timeline.defaultStart) == rareOffset }
  }

  private static func locale(_ name: String, _ read: @escaping @Sendable () -> Locale) -> Self {
    abroad(name) { read().identifier == rareLocale }
  }

  /// It shows the minutes of the zone's offset.
  private static func formatting(_ name: String, _ format: @escaping @Sendable (Date) -> String)
    -> Self
  {
    abroad(name) { format(Timeline.defaultStart).hasSuffix("23") }
  }

  /// It lies inside the device's folders.
  private static func folder(_ name: String, _ path: @escaping @Sendable () -> String?) -> Self {
    owned(name) {
      guard let path = path(), let root = Launch.current()?.device.folders.root else {
        return false
      }
      return path.hasPrefix(root)
    }
  }
}
