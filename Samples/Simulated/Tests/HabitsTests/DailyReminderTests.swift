#if compiler(>=6.1)
  import Foundation
  import Habits
  import Testing
  import UnderstudySimulation

  @MainActor @Suite(.simulated) struct DailyReminderTests {
    let timeline = Simulation.timeline
    let day = Duration.seconds(86_400)

    @Test func followsAFlight() async throws {
      Simulation.device.timeZone = try #require(TimeZone(identifier: "Europe/Berlin"))
      let reminder = DailyReminder(hour: 8)
      await timeline.advance(by: .seconds(12 * 3600))

      Simulation.device.timeZone = try #require(TimeZone(identifier: "Asia/Tokyo"))
      await timeline.advance(by: day)

      #expect(reminder.utcTimes == ["2025-01-01T07:00:00Z", "2025-01-01T23:00:00Z"])
    }

    @Test func keepsItsHourWhenTheClocksChange() async throws {
      Simulation.device.timeZone = try #require(TimeZone(identifier: "Europe/Berlin"))
      timeline.setDate(try Date("2025-03-29T00:00:00Z", strategy: .iso8601))
      let reminder = DailyReminder(hour: 8)

      await timeline.advance(by: day * 2)

      #expect(reminder.utcTimes == ["2025-03-29T07:00:00Z", "2025-03-30T06:00:00Z"])
    }

    @Test func keepsItsHourWhenTheUserSetsTheClock() async {
      let reminder = DailyReminder(hour: 8)

      timeline.setDate(timeline.now + 7 * 3600)
      await timeline.advance(by: .seconds(3600))

      #expect(reminder.utcTimes == ["2025-01-01T08:00:00Z"])
    }

    @Test func remindsOnceAfterDaysInTheBackground() async {
      let reminder = DailyReminder(hour: 8)

      await Simulation.device.suspend(for: day * 3)

      #expect(reminder.utcTimes == ["2025-01-04T00:00:00Z"])
    }
  }

  extension DailyReminder {
    fileprivate var utcTimes: [String] { reminders.map { $0.formatted(.iso8601) } }
  }
#endif
