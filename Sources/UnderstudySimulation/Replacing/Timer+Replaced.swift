import Foundation

extension Timer {
  #if !canImport(Darwin)
    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name(
      "$s10Foundation5TimerC09scheduledB016withTimeInterval7repeats5blockACSd_SbyACYbctFZ")
    @usableFromInline static func replacedScheduledTimer(
      _ interval: TimeInterval, _ repeats: Bool, _ block: @escaping @Sendable (Timer) -> Void
    ) -> Timer {
      scheduledWhereverCalled(interval, repeats: repeats, block)
    }
  #endif

  static func scheduledWhereverCalled(
    _ interval: TimeInterval, repeats: Bool, _ block: @escaping @Sendable (Timer) -> Void
  ) -> Timer {
    guard let scheduler = World.current?.timeline.timerScheduler else {
      let timer = Timer(fire: Date() + interval, interval: interval, repeats: repeats, block: block)
      RunLoop.current.add(timer, forMode: .default)
      return timer
    }
    // As in Foundation, an interval that is not positive counts as 0.1 ms.
    let microseconds = interval > 0 ? min(interval, Duration.longestDelay.timeInterval) * 1e6 : 100
    let delay = Duration.microseconds(max(Int64(microseconds.rounded()), 1))
    weak var made: Timer?
    let action = { if let made { block(made) } }
    // The caller's line is not known, which a line of zero says.
    let timer =
      repeats
      ? scheduler.schedule(every: delay, line: 0, action)
      : scheduler.schedule(after: delay, line: 0, action)
    made = timer
    return timer
  }
}
