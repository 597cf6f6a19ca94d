#if !REACHES_LIBRARIES
  import CUnderstudySimulation
  import Foundation

  extension Date {
    @_silgen_name("upper_date_init") @usableFromInline
    static func replacedInit() -> Date { readClock()?.date ?? System.date.call() }

    @_silgen_name("upper_date_now") @usableFromInline
    static func replacedNow() -> Date { Date() }

    @_silgen_name("upper_date_init_since_now") @usableFromInline
    static func replacedInit(sinceNow seconds: TimeInterval) -> Date { Date() + seconds }

    @_silgen_name("upper_date_since_now") @usableFromInline
    func replacedSinceNow() -> TimeInterval { timeIntervalSince(Date()) }

    @_silgen_name("upper_date_since_reference") @usableFromInline
    static func replacedSinceReference() -> TimeInterval { Date().timeIntervalSinceReferenceDate }
  }

  extension Calendar {
    @_silgen_name("upper_calendar_today") @usableFromInline
    func replacedIsToday(_ date: Date) -> Bool { isDate(date, daysFromToday: 0) }

    @_silgen_name("upper_calendar_yesterday") @usableFromInline
    func replacedIsYesterday(_ date: Date) -> Bool { isDate(date, daysFromToday: -1) }

    @_silgen_name("upper_calendar_tomorrow") @usableFromInline
    func replacedIsTomorrow(_ date: Date) -> Bool { isDate(date, daysFromToday: 1) }

    private func isDate(_ other: Date, daysFromToday days: Int) -> Bool {
      date(byAdding: .day, value: days, to: Date()).map { isDate(other, inSameDayAs: $0) } ?? false
    }
  }

  extension DispatchTime {
    @_silgen_name("upper_dispatch_now") @usableFromInline
    static func replacedNow() -> DispatchTime {
      readClock().map {
        DispatchTime(uptimeNanoseconds: UInt64(clamping: $0.uptime.nanoseconds))
      } ?? System.dispatchTime.call()
    }
  }

  extension DispatchWallTime {
    @_silgen_name("upper_dispatch_wall_now") @usableFromInline
    static func replacedNow() -> DispatchWallTime {
      var now = timespec()
      clock_gettime(CLOCK_REALTIME, &now)
      return DispatchWallTime(timespec: now)
    }
  }

  extension Clock {
    @_silgen_name("upper_clock_now") @usableFromInline
    func replacedGenericNow() -> Instant {
      guard Self.self == ContinuousClock.self || Self.self == SuspendingClock.self else {
        return systemNow()
      }
      return readClock()?.instant() ?? systemNow()
    }

    @_silgen_name("upper_clock_measure") @usableFromInline
    func replacedMeasure(_ work: () throws -> Void) throws -> Duration {
      let start = now
      try work()
      return start.duration(to: now)
    }

    @_silgen_name("us_system_clock_now")
    private func systemNow() -> Instant
  }

  extension ContinuousClock {
    @_silgen_name("upper_continuous_now") @usableFromInline
    func replacedNow() -> Instant { replacedGenericNow() }

    @_silgen_name("upper_continuous_static_now") @usableFromInline
    static func replacedNow() -> Instant { Self().replacedGenericNow() }
  }

  extension ContinuousClock.Instant {
    @_silgen_name("upper_continuous_instant_now") @usableFromInline
    static func replacedNow() -> Self { ContinuousClock().replacedGenericNow() }
  }

  extension SuspendingClock {
    @_silgen_name("upper_suspending_now") @usableFromInline
    func replacedNow() -> Instant { replacedGenericNow() }

    @_silgen_name("upper_suspending_static_now") @usableFromInline
    static func replacedNow() -> Instant { Self().replacedGenericNow() }
  }

  extension SuspendingClock.Instant {
    @_silgen_name("upper_suspending_instant_now") @usableFromInline
    static func replacedNow() -> Self { SuspendingClock().replacedGenericNow() }
  }

  /// The clock of the caller's simulation. As in `clocks.c`, a loop that reads it lets other jobs run.
  private func readClock() -> VirtualClock? {
    us_pass_clock_reading()
    return World.current?.clock
  }

  private enum System {
    struct MakeDate { let call: @Sendable () -> Date }
    struct MakeTime { let call: @Sendable () -> DispatchTime }

    static let date: MakeDate = systemFunction(essentialsModule + "4DateVACycfC")
    static let dispatchTime: MakeTime = systemFunction("$s8Dispatch0A4TimeV3nowACyFZ")
  }
#endif
