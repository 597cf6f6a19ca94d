import CUnderstudySimulation

/// The timer descriptors (`timerfd`) that a simulation has set. Each is one event on its timeline.
final class TimerFiles: Sendable {
  private struct Timer {
    let event: ScheduledEvent
    let due: Duration
    let interval: Int64
    /// Whether a thread from outside has set it. That thread needs it again after the simulation.
    let isExternal: Bool
  }

  private let timeline: Timeline
  private let timers = Locked<[Int32: Timer]>([:])

  init(_ timeline: Timeline) { self.timeline = timeline }

  func set(_ file: Int32, to setting: us_timer_setting) {
    set(file, to: setting, isExternal: Carrier.onThisThread?.isExternal == true)
  }

  func timeLeft(on file: Int32) -> us_timer_setting? {
    timers.withLock { $0[file] }.map {
      // A delay of zero would mean that it is not set.
      us_timer_setting(
        delay: max(($0.due - timeline.elapsed).nanoseconds, 1), interval: $0.interval)
    }
  }

  func forget(_ file: Int32) {
    guard let timer = timers.withLock({ $0.removeValue(forKey: file) }) else { return }
    timer.event.cancel()
    us_unwatch(us_key_of_file(file))
  }

  func end() {
    for (file, timer) in timers.value {
      if let left = timeLeft(on: file) { us_leave_timer_file(file, left, timer.isExternal) }
      forget(file)
    }
  }

  private func set(_ file: Int32, to setting: us_timer_setting, isExternal: Bool) {
    guard setting.delay >= 0, setting.delay <= Duration.longestDelay.nanoseconds else { return }
    let (delay, interval) = (Duration(nanoseconds: setting.delay), setting.interval)
    let label = EventLabel.deferred { "\(delay.readable) timerfd expires" }
    let expiry = Event(label, kind: .clock, site: nil, options: []) { [self] in
      forget(file)
      if interval > 0 {
        set(file, to: .init(delay: interval, interval: interval), isExternal: isExternal)
      }
      us_expire_timer_file(file)
    }
    let timer = Timer(
      event: timeline.add(expiry) { _ in delay }, due: timeline.elapsed + delay, interval: interval,
      isExternal: isExternal)
    timers.withLock { $0[file] = timer }
    us_watch(us_key_of_file(file))
  }
}
