import CUnderstudySimulation
import Foundation

extension TimeZone {
  @inline(never) @_semantics("optimize.no.crossmodule")
  #if canImport(Darwin)
    @_silgen_name("$s10Foundation8TimeZoneV7currentACvgZ")
  #else
    @_silgen_name("$s20FoundationEssentials8TimeZoneV7currentACvgZ")
  #endif
  @usableFromInline static func replacedCurrent() -> TimeZone {
    RegionalSettings.current()?.timeZone ?? System.timeZone.call()
  }

  @inline(never) @_semantics("optimize.no.crossmodule")
  #if canImport(Darwin)
    @_silgen_name("$s10Foundation8TimeZoneV19autoupdatingCurrentACvgZ")
  #else
    @_silgen_name("$s20FoundationEssentials8TimeZoneV19autoupdatingCurrentACvgZ")
  #endif
  @usableFromInline static func replacedAutoupdating() -> TimeZone {
    Autoupdating.value(Following.timeZone) { $0.timeZone } ?? System.autoupdatingTimeZone.call()
  }
}

extension Locale {
  @inline(never) @_semantics("optimize.no.crossmodule")
  #if canImport(Darwin)
    @_silgen_name("$s10Foundation6LocaleV7currentACvgZ")
  #else
    @_silgen_name("$s20FoundationEssentials6LocaleV7currentACvgZ")
  #endif
  @usableFromInline static func replacedCurrent() -> Locale {
    RegionalSettings.current()?.locale ?? System.locale.call()
  }

  @inline(never) @_semantics("optimize.no.crossmodule")
  #if canImport(Darwin)
    @_silgen_name("$s10Foundation6LocaleV19autoupdatingCurrentACvgZ")
  #else
    @_silgen_name("$s20FoundationEssentials6LocaleV19autoupdatingCurrentACvgZ")
  #endif
  @usableFromInline static func replacedAutoupdating() -> Locale {
    Autoupdating.value(Following.locale) { $0.locale } ?? System.autoupdatingLocale.call()
  }

  @inline(never) @_semantics("optimize.no.crossmodule")
  #if canImport(Darwin)
    @_silgen_name("$s10Foundation6LocaleV18preferredLanguagesSaySSGvgZ")
  #else
    @_silgen_name("$s20FoundationEssentials6LocaleV18preferredLanguagesSaySSGvgZ")
  #endif
  @usableFromInline static func replacedPreferredLanguages() -> [String] {
    RegionalSettings.current()?.preferredLanguages ?? System.languages.call()
  }

  /// Older systems do not have it, so this never calls theirs.
  @inline(never) @_semantics("optimize.no.crossmodule")
  #if canImport(Darwin)
    @_silgen_name("$s10Foundation6LocaleV16preferredLocalesSayACGvgZ")
  #else
    @_silgen_name("$s20FoundationEssentials6LocaleV16preferredLocalesSayACGvgZ")
  #endif
  @usableFromInline static func replacedPreferredLocales() -> [Locale] {
    replacedPreferredLanguages().map { Locale(identifier: $0) }
  }
}

extension Calendar {
  @inline(never) @_semantics("optimize.no.crossmodule")
  #if canImport(Darwin)
    @_silgen_name("$s10Foundation8CalendarV7currentACvgZ")
  #else
    @_silgen_name("$s20FoundationEssentials8CalendarV7currentACvgZ")
  #endif
  @usableFromInline static func replacedCurrent() -> Calendar {
    RegionalSettings.current()?.calendar ?? System.calendar.call()
  }

  @inline(never) @_semantics("optimize.no.crossmodule")
  #if canImport(Darwin)
    @_silgen_name("$s10Foundation8CalendarV19autoupdatingCurrentACvgZ")
  #else
    @_silgen_name("$s20FoundationEssentials8CalendarV19autoupdatingCurrentACvgZ")
  #endif
  @usableFromInline static func replacedAutoupdating() -> Calendar {
    Autoupdating.value(Following.calendar) { $0.calendar } ?? System.autoupdatingCalendar.call()
  }

  @inline(never) @_semantics("optimize.no.crossmodule")
  #if canImport(Darwin)
    @_silgen_name("$s10Foundation8CalendarV10identifierA2C10IdentifierOh_tcfC")
  #else
    @_silgen_name("$s20FoundationEssentials8CalendarV10identifierA2C10IdentifierOh_tcfC")
  #endif
  @usableFromInline static func replacedInit(_ identifier: Identifier) -> Calendar {
    var calendar = System.newCalendar.call(identifier)
    // Most statics of this kind go on to set a zone, so one that other tests share is no reason to fail.
    let settings = RegionalSettings.current(taking: US_TOOK_FORWARDER)
    if let zone = settings?.defaultZone ?? (Autoupdating.isForStatic ? Following.timeZone : nil) {
      calendar.timeZone = zone
    }
    return calendar
  }
}

#if !canImport(ObjectiveC)
  extension NSTimeZone {
    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s10Foundation10NSTimeZoneC7default0A10Essentials04TimeC0VvgZ")
    @usableFromInline static func replacedDefault() -> TimeZone {
      RegionalSettings.current()?.defaultZone ?? System.defaultZone.call()
    }

    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s10Foundation10NSTimeZoneC7default0A10Essentials04TimeC0VvsZ")
    @usableFromInline static func replacedSetDefault(_ zone: __owned TimeZone) {
      guard let launch = Launch.current() else { return System.setDefaultZone.call(zone) }
      launch.setDefaultZone(zone)
    }
  }
#endif

private enum Following {
  static let timeZone = Autoupdating.following(
    System.autoupdatingTimeZone.call(), unlike: .gmt, as: .timeZone)
  static let locale = Autoupdating.following(
    System.autoupdatingLocale.call(), unlike: System.locale.call(), as: .locale)
  static let calendar = Autoupdating.following(
    System.autoupdatingCalendar.call(), unlike: System.calendar.call(), as: .calendar)
}

private enum System {
  struct GetZone { let call: @Sendable () -> TimeZone }
  struct SetZone { let call: @Sendable (__owned TimeZone) -> Void }
  struct GetLocale { let call: @Sendable () -> Locale }
  struct GetLanguages { let call: @Sendable () -> [String] }
  struct GetCalendar { let call: @Sendable () -> Calendar }
  struct MakeCalendar { let call: @Sendable (Calendar.Identifier) -> Calendar }

  static let timeZone: GetZone = function("8TimeZoneV7currentACvgZ")
  static let autoupdatingTimeZone: GetZone = function("8TimeZoneV19autoupdatingCurrentACvgZ")
  static let locale: GetLocale = function("6LocaleV7currentACvgZ")
  static let autoupdatingLocale: GetLocale = function("6LocaleV19autoupdatingCurrentACvgZ")
  static let languages: GetLanguages = function("6LocaleV18preferredLanguagesSaySSGvgZ")
  static let calendar: GetCalendar = function("8CalendarV7currentACvgZ")
  static let autoupdatingCalendar: GetCalendar = function("8CalendarV19autoupdatingCurrentACvgZ")
  static let newCalendar: MakeCalendar = function("8CalendarV10identifierA2C10IdentifierOh_tcfC")

  #if !canImport(ObjectiveC)
    static let defaultZone: GetZone = systemFunction(
      "$s10Foundation10NSTimeZoneC7default0A10Essentials04TimeC0VvgZ")
    static let setDefaultZone: SetZone = systemFunction(
      "$s10Foundation10NSTimeZoneC7default0A10Essentials04TimeC0VvsZ")
  #endif

  private static func function<Holder>(_ name: String) -> Holder {
    systemFunction(essentialsModule + name)
  }
}
