import Foundation
import TimerSeams
import UnderstudyCore

extension Timeline {
  /// A scheduler whose timers fire in this timeline's virtual time.
  public var timerScheduler: TimelineTimerScheduler { TimelineTimerScheduler(timeline: self) }
}

/// A run loop's stand-in, whose timers fire when a timeline reaches them.
///
/// A timer that is added on the main thread fires there. Any other fires on the thread that moves
/// time. Modes are ignored. Once added, a timer's `fireDate` is a date on the timeline, and can be
/// moved, or set to `distantFuture` to pause it. A timer fires on time, unless the timeline is
/// being explored: then the seed decides how much of its tolerance it takes.
public struct TimelineTimerScheduler: TimerScheduler, Sendable {
  private let context: MockContext
  private let timeline: Timeline
  private let timers: VirtualTimers

  init(timeline: Timeline) {
    self.timeline = timeline
    context = MockContext(kind: .timer, of: timeline)
    timers = timeline.participant { VirtualTimers(timeline: timeline) }
  }

  /// Takes a timer. Adding it again, for another mode, does nothing.
  ///
  /// A fire date that was worked out from the timeline's date is kept exactly. One from the real
  /// date gives a delay that is rounded up: to 10 ms, above 0.1 s to 50 ms, and above 5 s to 100 ms.
  public func add(_ timer: Timer, forMode mode: RunLoop.Mode) {
    context.checkOwner()
    guard timer.isValid else { return }
    var interval: Duration?
    if timer.timeInterval > 0 {
      let exact = max(FireDate.duration(timer.timeInterval), .microseconds(1))
      guard context.accepts(exact, as: "timer's interval") else { return timer.invalidate() }
      interval = exact
    }
    let delay = FireDate.delay(of: timer, on: timeline.wallClock)
    timers.add(timer, delay: delay, interval: interval, at: CallSite(nil))
  }

  /// Takes a timer that a simulation's code has added to a run loop.
  ///
  /// If `announcesChanges`, the caller calls `timerDidChange`, and the timer costs nothing at each step.
  package func add(_ timer: Timer, announcesChanges: Bool, on runLoop: @escaping TimerDelivery) {
    guard timer.isValid else { return }
    let interval = max(Duration(clampingSeconds: timer.timeInterval), .microseconds(1))
    timers.add(
      timer, delay: FireDate.exactDelay(of: timer, from: timeline.wallClock.now),
      interval: timer.timeInterval > 0 ? interval : nil, at: CallSite(nil), on: runLoop,
      isPolled: !announcesChanges)
  }

  package func timerDidChange(_ timer: Timer) { timers.timerDidChange(timer) }
}

extension TimelineTimerScheduler: ExactTimerScheduler {
  package func add(_ timer: Timer, for request: TimerRequest) {
    let site = CallSite(request.origin)
    context.checkOwner(at: site)
    guard request.isAccepted(by: context) else { return timer.invalidate() }
    timers.add(
      timer, delay: request.delay, interval: request.repeats ? request.delay : nil, at: site)
  }
}
