#if !canImport(ObjectiveC)
  import CUnderstudySimulation
  import Foundation

  // A formatter on Linux keeps the zone and the locale of its first use. Apps keep formatters in statics,
  // which all tests share, so these take the caller's settings before each use.

  extension DateFormatter {
    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s10Foundation13DateFormatterCACycfC")
    @usableFromInline static func replacedInit() -> DateFormatter { DeviceDateFormatter() }
  }

  extension NumberFormatter {
    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s10Foundation15NumberFormatterCACycfC")
    @usableFromInline static func replacedInit() -> NumberFormatter {
      let formatter = onTheMachine { DeviceNumberFormatter() }
      formatter.following {}
      return formatter
    }
  }

  private struct FormatterState {
    /// Nil stands for the machine's.
    var settings: RegionalSettings?
    var hasOwnZone = false
    var hasOwnLocale = false
  }

  /// Sendable because `state` guards each use.
  private final class DeviceDateFormatter: DateFormatter, @unchecked Sendable {
    private let state = Locked(FormatterState())

    override func string(from date: Date) -> String { following { super.string(from: date) } }
    override func date(from string: String) -> Date? { following { super.date(from: string) } }

    override var timeZone: TimeZone! {
      get { following { super.timeZone } }
      set { state.withLock { ($0.hasOwnZone, super.timeZone) = (newValue != nil, newValue) } }
    }

    override var locale: Locale! {
      get { following { super.locale } }
      set { state.withLock { ($0.hasOwnLocale, super.locale) = (newValue != nil, newValue) } }
    }

    override var calendar: Calendar! {
      get { following { super.calendar } }
      set { super.calendar = newValue }
    }

    override var dateFormat: String! {
      get { following { super.dateFormat } }
      set { super.dateFormat = newValue }
    }

    override var monthSymbols: [String] {
      get { following { super.monthSymbols } }
      set { super.monthSymbols = newValue }
    }

    override var shortMonthSymbols: [String] {
      get { following { super.shortMonthSymbols } }
      set { super.shortMonthSymbols = newValue }
    }

    override var standaloneMonthSymbols: [String] {
      get { following { super.standaloneMonthSymbols } }
      set { super.standaloneMonthSymbols = newValue }
    }

    override var weekdaySymbols: [String] {
      get { following { super.weekdaySymbols } }
      set { super.weekdaySymbols = newValue }
    }

    override var shortWeekdaySymbols: [String] {
      get { following { super.shortWeekdaySymbols } }
      set { super.shortWeekdaySymbols = newValue }
    }

    override var veryShortWeekdaySymbols: [String] {
      get { following { super.veryShortWeekdaySymbols } }
      set { super.veryShortWeekdaySymbols = newValue }
    }

    override func setLocalizedDateFormatFromTemplate(_ template: String) {
      // The format that this works out belongs to the present locale.
      if !state.value.hasOwnLocale { us_take(UInt32(US_TOOK_OBJECT)) }
      super.setLocalizedDateFormatFromTemplate(template)
    }

    private func following<Value>(_ use: () -> Value) -> Value {
      let settings = RegionalSettings.current(taking: 0)
      return state.withLock { state in
        if state.settings !== settings {
          state.settings = settings
          if !state.hasOwnZone { super.timeZone = settings?.defaultZone }
          if !state.hasOwnLocale { super.locale = settings?.locale }
        }
        return use()
      }
    }
  }

  /// Sendable because `state` guards each use.
  private final class DeviceNumberFormatter: NumberFormatter, @unchecked Sendable {
    private let state = Locked(FormatterState())

    override func string(from number: NSNumber) -> String? {
      following { super.string(from: number) }
    }

    override func number(from string: String) -> NSNumber? {
      following { super.number(from: string) }
    }

    override var locale: Locale! {
      get { following { super.locale } }
      set { state.withLock { ($0.hasOwnLocale, super.locale) = (true, newValue) } }
    }

    override var decimalSeparator: String! {
      get { following { super.decimalSeparator } }
      set { super.decimalSeparator = newValue }
    }

    override var groupingSeparator: String! {
      get { following { super.groupingSeparator } }
      set { super.groupingSeparator = newValue }
    }

    override var currencyCode: String! {
      get { following { super.currencyCode } }
      set { super.currencyCode = newValue }
    }

    override var currencySymbol: String! {
      get { following { super.currencySymbol } }
      set { super.currencySymbol = newValue }
    }

    func following<Value>(_ use: () -> Value) -> Value {
      let settings = RegionalSettings.current(taking: 0)
      return state.withLock { state in
        if state.settings !== settings, !state.hasOwnLocale {
          state.settings = settings
          super.locale = settings?.locale ?? onTheMachine { .current }
        }
        return use()
      }
    }
  }
#endif
