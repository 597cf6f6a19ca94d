import Foundation
import TimerSeams
import UnderstudyCore

/// Has a run loop's thread run the firing of one of its timers.
package typealias TimerDelivery = @Sendable (@escaping @Sendable () -> Void) -> Void

/// A `Timer` and its place on a timeline.
///
/// The lock of the `VirtualTimers` that holds it guards the variables. The timer is only fired from
/// its one event, and Foundation locks its other members.
final class VirtualTimer: @unchecked Sendable {
  enum Phase {
    /// Waiting for its due time, or paused.
    case waiting
    /// Past its due time, using up its tolerance.
    case late
    case firing
    case ended
  }

  let timer: Timer
  let reporting: (any ChangeReporting)?
  let interval: Duration?
  let label: String
  let site: CallSite
  let options: EventOptions
  /// Set in a simulation, where every date is on the timeline and the timer has a thread of its own.
  let runLoop: TimerDelivery?

  var phase = Phase.waiting
  var isPaused = false
  /// The elapsed time at which it is due, before any tolerance.
  var due = Duration.zero
  /// The fire date as it was last seen. Any other means that the app has moved it.
  var knownFireDate: Date
  var event: ScheduledEvent?
  /// Counts the events, so that one which was taken just as it was replaced does nothing.
  var generation = 0

  init(
    _ timer: Timer, delay: Duration?, interval: Duration?, at site: CallSite,
    on runLoop: TimerDelivery?
  ) {
    self.runLoop = runLoop
    self.timer = timer
    self.interval = interval
    self.site = site
    reporting = timer as? any ChangeReporting
    knownFireDate = timer.fireDate
    label =
      interval.map { "repeating \($0.readable) timer" }
      ?? delay.map { "\($0.readable) timer" } ?? "timer"
    // The transcript gets its line only once the timer is known to fire.
    options = runLoop == nil && MainThread.isCurrent ? [.silent, .onMain] : .silent
  }

  var hasChanged: Bool { !timer.isValid || timer.fireDate != knownFireDate }

  /// How late it may fire. As on Apple's systems, at most half of a repeating timer's interval.
  var tolerance: Duration {
    min(FireDate.duration(timer.tolerance), (interval ?? .longestDelay) / 2)
  }

  func setFireDate(_ date: Date) {
    if let reporting { reporting.setFireDateSilently(date) } else { timer.fireDate = date }
    knownFireDate = timer.fireDate
  }

  func cancelEvent() {
    event?.cancel()
    event = nil
    generation += 1
  }
}
