import Foundation
import TestSupport
import Testing
import UnderstudySimulation

extension TimeZone {
  static let tokyo = TimeZone(identifier: "Asia/Tokyo") ?? .gmt
  static let berlin = TimeZone(identifier: "Europe/Berlin") ?? .gmt
}

private let german = Locale(identifier: "de_DE")

private enum Statics {
  static let formatter = timeFormatter()
  static let numbers = {
    let formatter = NumberFormatter()
    formatter.numberStyle = .decimal
    return formatter
  }()
  static let calendar = Calendar.current
  static let sharedAutoupdating = Calendar.autoupdatingCurrent
  static let sharedGregorian = Calendar(identifier: .gregorian)
  static let sharedInGMT = {
    var calendar = Calendar(identifier: .gregorian)
    calendar.timeZone = .gmt
    return calendar
  }()
}

private func timeFormatter() -> DateFormatter {
  let formatter = DateFormatter()
  formatter.dateFormat = "MMMM HH:mm"
  return formatter
}

/// The hour of the default start, by each way to ask.
private func hours() -> Set<Int?> {
  let date = Timeline.defaultStart
  var (seconds, local) = (Int(date.timeIntervalSince1970), tm())
  let zones = [TimeZone.current, .autoupdatingCurrent, NSTimeZone.default]
  let calendars = [
    Calendar.current, .autoupdatingCurrent, Calendar(identifier: .gregorian),
    Calendar(identifier: .japanese),
  ]
  return Set(
    zones.map { $0.secondsFromGMT(for: date) / 3600 }
      + calendars.map { $0.component(.hour, from: date) }
      + [
        Int(timeFormatter().string(from: date).suffix(5).prefix(2)),
        localtime_r(&seconds, &local).map { Int($0.pointee.tm_hour) },
        localtime(&seconds).map { Int($0.pointee.tm_hour) },
      ])
}

@Suite struct RegionTests {
  @Test(.simulated) func startsInUTCAndAmericanEnglish() {
    #expect(hours() == [0])
    #expect(Locale.current.identifier == "en_US")
    #expect(Locale.preferredLanguages == ["en-US"])
    #if compiler(>=6.2) && !canImport(Darwin)
      #expect(Locale.preferredLocales.map(\.identifier) == ["en-US"])
    #endif
    #expect(Calendar.current.identifier == .gregorian)
    #expect(Calendar.current.firstWeekday == 1)
    #expect(Date().formatted(date: .long, time: .omitted) == "January 1, 2025")
  }

  @Test(.simulated) func everyWayToReadTheZoneAgrees() {
    Simulation.device.timeZone = .tokyo
    #expect(hours() == [9])
    #expect(Date().formatted().contains("9:00"))
    #expect(Date().formatted(.dateTime.hour()).hasPrefix("9"))
    // On Apple's systems these two read the machine's zone inside Foundation, out of reach.
    if reachesLibraries {
      let formatter = DateIntervalFormatter()
      #expect(formatter.timeZone.identifier == "Asia/Tokyo")
      #expect(NSTimeZone.system == .tokyo)
      #expect(NSCalendar(calendarIdentifier: .gregorian)?.timeZone == .tokyo)
    }
  }

  @Test(.simulated) func everyWayToReadTheLocaleAgrees() {
    Simulation.device.locale = german
    #expect([Locale.current, .autoupdatingCurrent].map(\.identifier) == ["de_DE", "de_DE"])
    #expect(Calendar.current.firstWeekday == 2)
    #expect(timeFormatter().string(from: Date()) == "Januar 00:00")
    #expect(1234.5.formatted() == "1.234,5")
    #expect(1234.formatted() == "1.234")
    #expect(NumberFormatter().decimalSeparator == ",")
  }

  @Test(.simulated) func theLocaleDecidesTheCalendar() {
    Simulation.device.locale = Locale(identifier: "th_TH")
    #expect(Calendar.current.component(.year, from: Date()) == 2568)
  }

  @Test(.simulated) func anAutoupdatingValueFollowsAChangeAndACurrentOneDoesNot() throws {
    let (zone, locale, calendar) = (
      TimeZone.autoupdatingCurrent, Locale.autoupdatingCurrent, Calendar.autoupdatingCurrent
    )
    let (fixed, style, hash) = (Calendar.current, Date.FormatStyle(date: .long), zone.hashValue)
    var own = Calendar(identifier: .gregorian)
    own.timeZone = zone

    (Simulation.device.timeZone, Simulation.device.locale) = (.tokyo, german)

    #expect(zone.identifier == "Asia/Tokyo")
    #expect(
      "\(zone) \(locale) \(calendar)".range(
        of: "Tokyo.*de_DE.*gregorian", options: .regularExpression) != nil)
    #expect(locale.currency?.identifier == "EUR")
    #expect([calendar, own, fixed].map { $0.component(.hour, from: Date()) } == [9, 9, 0])
    #expect(calendar.dateInterval(of: .day, for: Date())?.start == Date() - 9 * 3600)
    #expect(calendar.date(from: DateComponents(year: 2025, hour: 9)) == Date())
    #expect(Date().formatted(style) == "1. Januar 2025")
    #expect(zone == .autoupdatingCurrent && zone != .current && zone.hashValue == hash)
    var changed = calendar
    changed.minimumDaysInFirstWeek = 3
    #expect(changed.minimumDaysInFirstWeek == 3 && changed.firstWeekday == 2)
  }

  @Test(.simulated) func aFormatterKeepsItsOwnZoneAndLocale() {
    let formatter = timeFormatter()
    (formatter.timeZone, formatter.locale) = (.gmt, Locale(identifier: "en_US"))
    (Simulation.device.timeZone, Simulation.device.locale) = (.tokyo, german)
    #expect(formatter.string(from: Date()) == "January 00:00")
  }

  @Test func aFormatterInAStaticIsRightInEachSimulationAndOutside() async throws {
    @Sendable func text() -> [String?] {
      [Statics.formatter.string(from: Timeline.defaultStart), Statics.numbers.string(from: 1.5)]
    }
    let outside = text()
    try await Simulation.run { _ in
      #expect(text() == ["January 00:00", "1.5"])
      (Simulation.device.timeZone, Simulation.device.locale) = (.tokyo, german)
      #expect(Statics.formatter.weekdaySymbols.first == "Sonntag")
      #expect(Statics.numbers.decimalSeparator == ",")
      #expect(text() == ["Januar 09:00", "1,5"])
    }
    #expect(text() == outside)
    try await Simulation.run { _ in #expect(text() == ["January 00:00", "1.5"]) }
  }

  @Test(.enabled(if: isDebugBuild), arguments: [TimeZone.tokyo, .berlin])
  func aStaticThatReadsTheZoneIsMadeAnew(zone: TimeZone) async throws {
    try await Simulation.run { _ in
      Simulation.device.timeZone = zone
      #expect(Statics.calendar.timeZone == zone)
    }
  }

  #if !canImport(Darwin)
    @Test func aCalendarInAStaticThatOtherTestsShareServesBoth() async throws {
      @Sendable func zones() -> [String] {
        [Statics.sharedAutoupdating, Statics.sharedGregorian, Statics.sharedInGMT]
          .map(\.timeZone.identifier)
      }
      #expect(zones() == [TimeZone.current.identifier, TimeZone.current.identifier, "GMT"])
      try await Simulation.run { _ in
        Simulation.device.timeZone = .tokyo
        #expect(zones() == ["Asia/Tokyo", "Asia/Tokyo", "GMT"])
      }
    }
  #endif

  @Test func whatTheAppSetsStaysInside() async throws {
    let machine = (hours(), ProcessInfo.processInfo.environment["TZ"])
    try await Simulation.run { _ in
      NSTimeZone.default = .tokyo
      #expect(Calendar.current.timeZone == .tokyo)
      #expect(timeFormatter().string(from: Date()) == "January 09:00")
      setenv("TZ", "Europe/Berlin", 1)
      #expect(TimeZone.current == .berlin)
      #expect(RealWork.run(hours) == machine.0)
      #expect(ProcessInfo.processInfo.environment["TZ"] == machine.1)
    }
    try await Simulation.run { _ in #expect(hours() == [0]) }
  }

  @Test(
    .simulated,
    arguments: [
      (month: 1, day: 15, hour: 12, isDST: -1, utc: 11), (7, 15, 12, -1, 10), (7, 15, 12, 0, 11),
      (3, 30, 2, -1, 1), (10, 26, 2, 1, 0), (10, 26, 2, 0, 1),
    ] as [(month: Int32, day: Int32, hour: Int32, isDST: Int32, utc: Int)])
  func mktimeKnowsTheChangesOfClocks(month: Int32, day: Int32, hour: Int32, isDST: Int32, utc: Int)
  {
    Simulation.device.timeZone = .berlin
    var local = tm()
    (local.tm_year, local.tm_mon, local.tm_mday) = (125, month - 1, day)
    (local.tm_hour, local.tm_isdst) = (hour, isDST)
    #expect(mktime(&local) % 86_400 == utc * 3600)
  }

  @Test(.simulated) func aDeviceCanBeGivenItsOwnAutoupdatingValues() {
    Simulation.device.timeZone = .tokyo
    (Simulation.device.timeZone, Simulation.device.locale) = (
      .autoupdatingCurrent, .autoupdatingCurrent
    )
    #expect(hours() == [9])
  }

  @Test func aZoneWithNoNameFails() async throws {
    let failures = try await failuresOfSimulation { _ in setenv("TZ", "Nowhere", 1) }
    #expect(
      failures.headlines == [#"TZ was set to "Nowhere", which is not the name of a time zone."#])
  }

  @Test func theDeviceOutsideASimulationFails() {
    #expect(
      failures { _ = Simulation.device }.headlines == [
        "Simulation.device was used outside a simulation."
      ])
  }
}
