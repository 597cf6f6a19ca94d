import Foundation
import TimerSeams
import UnderstudyCore

/// The timers of one timeline, each kept in step with one event.
///
/// `state` guards the timers. `timeline` is set only once, and weak reads are atomic.
final class VirtualTimers: TimelineParticipant, @unchecked Sendable {
  private struct State {
    var all: [ObjectIdentifier: VirtualTimer] = [:]
    /// Those that do not report changes, in the order added. Only these cost time at each step.
    var watched: [VirtualTimer] = []
    var lastLook = Date()
  }

  private weak var timeline: Timeline?
  private let state = Locked(State())

  init(timeline: Timeline) {
    self.timeline = timeline
  }

  /// Takes a timer that is due after `delay`, or paused if that is nil.
  func add(
    _ timer: Timer, delay: Duration?, interval: Duration?, at site: CallSite,
    on runLoop: TimerDelivery? = nil, isPolled: Bool = true
  ) {
    guard let timeline, !timeline.hasEnded else { return timer.invalidate() }
    let entry = VirtualTimer(timer, delay: delay, interval: interval, at: site, on: runLoop)
    state.withLock { state in
      guard state.all[ObjectIdentifier(timer)] == nil else { return }
      state.all[ObjectIdentifier(timer)] = entry
      if let reporting = entry.reporting {
        reporting.onChange { [weak self, weak entry] in
          if let entry { self?.timerChanged(entry) }
        }
      } else if isPolled {
        if state.watched.isEmpty { state.lastLook = Date() }
        state.watched.append(entry)
      }
      arm(entry, after: delay)
    }
  }

  var needsReconciling: Bool { state.withLock { !$0.watched.isEmpty } }

  func timerDidChange(_ timer: Timer) {
    if let entry = state.withLock({ $0.all[ObjectIdentifier(timer)] }) { timerChanged(entry) }
  }

  func reconcile() {
    if timeline?.hasEnded == true { return invalidateAll() }
    // Ended timers leave the lock as the result, because releasing one may run a user's deinit.
    _ = state.withLock { state -> [VirtualTimer] in
      guard !state.watched.isEmpty else { return [] }
      let age = -state.lastLook.timeIntervalSinceNow
      state.lastLook = Date()
      let changed = state.watched.filter { $0.hasChanged }
      guard !changed.isEmpty else { return [] }
      for entry in changed { catchUp(entry, in: &state, age: age) }
      state.watched.removeAll { $0.phase == .ended }
      return changed
    }
  }

  /// Keeps each fire date as far from the wall clock as the timer is from firing.
  func dateWasSet() {
    guard let timeline else { return }
    state.withLock { state in
      for entry in state.all.values where !entry.isPaused {
        entry.setFireDate(timeline.wallClock.now + (entry.due - timeline.elapsed).timeInterval)
      }
    }
  }

  /// Releases what the timers of a finished run have captured. A simulation's timers stay as they are.
  private func invalidateAll() {
    for entry in state.replace(with: State()).all.values where entry.runLoop == nil {
      entry.timer.invalidate()
    }
  }

  private func timerChanged(_ entry: VirtualTimer) {
    // The timer's event may be all that keeps the timeline, which must not end inside the lock.
    withExtendedLifetime(timeline) { state.withLock { catchUp(entry, in: &$0) } }
  }

  private func eventFired(for entry: VirtualTimer, generation: Int) {
    guard let timeline else { return }
    let context = MockContext(kind: .timer, of: timeline)
    let isDue = state.withLock { state in
      // An event of the same instant may have just moved or invalidated it.
      catchUp(entry, in: &state)
      guard entry.generation == generation else { return false }
      // The tolerance is read only now, because apps set it after scheduling.
      if entry.phase == .waiting {
        let place = entry.site.line == 0 ? "" : " (\(entry.site))"
        let lateness = context.pick(
          .zero...entry.tolerance, for: "lateness of the \(entry.label)\(place)")
        if lateness > .zero {
          entry.phase = .late
          scheduleEvent(for: entry, after: lateness, on: timeline)
          return false
        }
      }
      entry.phase = .firing
      return true
    }
    guard isDue else { return }
    (entry.runLoop ?? { $0() }) {
      if entry.timer.isValid { context.note("\(entry.label) fired") }
      entry.timer.fire()
      self.state.withLock { self.finishFiring(entry, in: &$0, on: timeline) }
    }
  }

  // MARK: With the lock held

  private func finishFiring(_ entry: VirtualTimer, in state: inout State, on timeline: Timeline) {
    guard entry.timer.isValid, let interval = entry.interval else { return end(entry, in: &state) }
    // Like a run loop, honour a date that the action set only if it is a later one.
    if entry.hasChanged {
      let delay = delay(ofMoved: entry)
      if delay != .zero { return arm(entry, after: delay) }
    }
    // A run loop that was kept busy, or an app that was suspended, leaves out the ticks it has missed.
    if entry.runLoop != nil || timeline === Timeline.simulated {
      entry.due += interval * Int((timeline.elapsed - entry.due) / interval)
    }
    // Counting from the due time keeps lateness from adding up.
    arm(entry, after: max(entry.due + interval - timeline.elapsed, .zero))
  }

  private func catchUp(_ entry: VirtualTimer, in state: inout State, age: TimeInterval = 0) {
    guard entry.phase == .waiting || entry.phase == .late, entry.hasChanged else { return }
    guard entry.timer.isValid else { return end(entry, in: &state) }
    arm(entry, after: delay(ofMoved: entry, age: age))
  }

  /// The app may have worked from the timer's old fire date, which is on the timeline.
  private func delay(ofMoved entry: VirtualTimer, age: TimeInterval = 0) -> Duration? {
    if entry.runLoop != nil, let timeline {
      return FireDate.exactDelay(of: entry.timer, from: timeline.wallClock.now)
    }
    let shift = entry.timer.fireDate.timeIntervalSince(entry.knownFireDate)
    var clock = timeline?.wallClock
    if FireDate.isMultiple(shift, of: 0.1) { clock?.wasShown = true }
    return FireDate.delay(of: entry.timer, on: clock, age: age)
  }

  private func arm(_ entry: VirtualTimer, after delay: Duration?) {
    entry.phase = .waiting
    entry.isPaused = delay == nil
    guard let timeline else { return }
    guard let delay else {
      entry.knownFireDate = entry.timer.fireDate
      // An event that is never due keeps a paused timer in sight of the check for leaks.
      return scheduleEvent(for: entry, after: .never, on: timeline)
    }
    entry.due = timeline.elapsed + delay
    entry.setFireDate(timeline.wallClock.now + delay.timeInterval)
    scheduleEvent(for: entry, after: delay, on: timeline)
  }

  private func scheduleEvent(for entry: VirtualTimer, after delay: Duration, on timeline: Timeline)
  {
    // Timers that meet fire in the order in which they were started, as on a run loop.
    let order = entry.event?.order ?? .scheduled
    entry.cancelEvent()
    entry.event = MockContext(kind: .timer, of: timeline).schedule(
      after: delay, label: entry.label, at: entry.site, options: entry.options, order: order
    ) { [generation = entry.generation] in
      self.eventFired(for: entry, generation: generation)
    }
  }

  private func end(_ entry: VirtualTimer, in state: inout State) {
    entry.phase = .ended
    entry.cancelEvent()
    state.all[ObjectIdentifier(entry.timer)] = nil
  }
}
