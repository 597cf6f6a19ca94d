import Foundation
import TestSupport
import Testing
import UnderstudySimulation

extension Log {
  /// Stamps each post of these names to the default center, until the result is released.
  func observe(_ names: [String: Notification.Name]) -> [any NSObjectProtocol] {
    names.map { line, name in
      NotificationCenter.default.addObserver(forName: name, object: nil, queue: nil) { _ in
        self.stamp(MainThread.isCurrent ? line : "\(line), off the main thread")
      }
    }
  }
}

@Suite struct SystemNotificationTests {
  private let log = Log()

  private func observing(_ body: @escaping @Sendable (Timeline) async throws -> Void) async throws {
    try await Simulation.run { [log] timeline in
      let tokens = log.observe([
        "day": .NSCalendarDayChanged, "zone": .NSSystemTimeZoneDidChange,
        "clock": Notification.Name("NSSystemClockDidChangeNotification"),
        "locale": NSLocale.currentLocaleDidChangeNotification,
      ])
      try await body(timeline)
      withExtendedLifetime(tokens) {}
    }
  }

  @Test func theDayChangesAtTheZonesMidnight() async throws {
    try await observing { timeline in
      Simulation.device.timeZone = .tokyo
      try await Task.sleep(for: .seconds(20 * 3600))
      await timeline.advance(by: .seconds(19 * 3600))
    }
    #expect(log.lines == ["0 s zone", "54000 s day", "140400 s day"])
  }

  @Test func midnightFollowsAChangeOfClocks() async throws {
    let device = Simulation.Device()
    device.timeZone = .berlin
    // Midnight before the day that has 23 hours.
    try await Simulation.run(on: device, start: Date(timeIntervalSince1970: 1_743_289_200)) {
      [log] in
      let tokens = log.observe(["day": .NSCalendarDayChanged])
      await $0.advance(by: .seconds(47 * 3600))
      withExtendedLifetime(tokens) {}
    }
    #expect(log.lines == ["82800 s day", "169200 s day"])
  }

  @Test func eachChangeIsPostedBeforeItReturns() async throws {
    try await observing { [log] timeline in
      timeline.setDate(timeline.now + 600)
      Simulation.device.locale = Locale(identifier: "de_DE")
      Simulation.device.locale = Locale(identifier: "de_DE")
      Simulation.device.timeZone = TimeZone(identifier: "America/Chicago") ?? .gmt
      timeline.setDate(timeline.now + 86_400)
      #expect(log.lines == ["clock", "locale", "zone", "day", "clock", "day"].map { "0 s \($0)" })
    }
  }

  @Test func midnightIsNoPendingEvent() async throws {
    try await observing { timeline in
      timeline.expectNothingScheduled()
      await timeline.runUntilIdle()
      #expect(timeline.elapsed == .zero)
    }
  }

  @Test func midnightHidesNoDeadlock() async throws {
    let parking = Parking()
    defer { parking.release() }
    let failures = try await failures { try await observing { _ in await parking.park() } }
    #expect(
      failures.headlines == [
        "The simulation is deadlocked at 0 s: every task waits, and nothing is scheduled."
      ])
  }

  @Test(arguments: [Date.distantFuture, .distantPast])
  func aDistantDateHasDaysToo(date: Date) async throws {
    try await observing { timeline in
      timeline.setDate(date)
      await timeline.advance(by: .seconds(86_401))
    }
    #expect(log.lines == ["0 s clock", "0 s day", "86400 s day"])
  }
}

@Suite(.simulated) struct WallDeadlineTests {
  private let log = Log()
  private let timeline = Simulation.timeline

  @Test(arguments: [(7200, "0 s wall"), (600, "3000 s wall"), (-60, "3660 s wall")])
  func aBlockFollowsTheDate(jump: TimeInterval, line: String) async {
    DispatchQueue.global().asyncAfter(wallDeadline: .now() + 3600) { log.stamp("wall") }
    DispatchQueue.global().asyncAfter(deadline: .now() + 3600) { log.stamp("uptime") }
    timeline.setDate(timeline.now + jump)
    await timeline.runUntilIdle()
    #expect(Set(log.lines) == [line, "3600 s uptime"])
  }

  @Test func blocksThatAreOverdueKeepTheirOrder() async {
    for delay in [3.0, 1, 2] {
      DispatchQueue.main.asyncAfter(wallDeadline: .now() + delay) { log.add("\(delay)") }
    }
    timeline.setDate(.distantPast)
    timeline.setDate(Timeline.defaultStart + 10)
    await timeline.settle()
    #expect(log.lines == ["1.0", "2.0", "3.0"])
  }

  @Test func aTimerSourceKeepsItsBeatOnTheWallClock() async {
    let source = DispatchSource.makeTimerSource(queue: .global())
    source.setEventHandler { log.stamp("tick") }
    source.schedule(wallDeadline: .now() + 60, repeating: 60)
    source.resume()
    timeline.setDate(timeline.now + 190)
    await timeline.advance(by: .seconds(110))
    source.cancel()
    #expect(log.lines == ["0 s tick", "50 s tick", "110 s tick"])
  }

  @Test func aWaitFollowsTheDate() async {
    timeline.schedule(after: .seconds(1)) { timeline.setDate(timeline.now + 3000) }
    await onAQueue { _ = DispatchSemaphore(value: 0).wait(wallTimeout: .now() + 3600) }
    #expect(timeline.elapsed == .seconds(600))
  }
}
