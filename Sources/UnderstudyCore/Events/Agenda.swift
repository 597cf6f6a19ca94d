import Foundation

/// A timeline's time, its pending events and its transcript.
///
/// Time never goes back, and moves only in `skip` and in `step`: to the event that it takes, or to the
/// limit that it is given. No closure of the user's is run or released with the lock held.
///
/// Sendable because `lock` guards every variable.
package final class Agenda: @unchecked Sendable {
  enum Step {
    case fire(Event)
    /// The next event turned out to be cancelled. Time has not moved.
    case discard(Event)
    case nothingDue
  }

  private static let beyondReach = Duration.longestDelay * 3

  let participants = Participants()
  private let lock = Locked(())
  /// Events are ordered by `tick`, in whole nanoseconds. `time` also keeps the fraction, so that
  /// sixty steps of a sixtieth of a second add up to one second.
  private var time = Duration.zero
  private var tick: Int64 = 0
  private var wallClockAnchor: (date: Date, time: Duration)
  /// The earliest date that may be shown. See `roundDateUp`.
  private var earliestDate: Date?
  private var hasShownDate = false
  /// The sum of the wall clock's jumps.
  private var jumps = Duration.zero
  private var events = EventQueue()
  /// See `setPassingEvent`.
  private var passing: (event: Event?, tick: Int64) = (nil, EventQueue.never)
  private var lines = Transcript()
  /// The thread that fires events, while it does. What it notes meanwhile races with nothing.
  private var firingThread: pthread_t?
  private var isOver = false

  init(start: Date) { wallClockAnchor = (start, .zero) }

  // MARK: Time

  var elapsed: Duration {
    lock.lock()
    defer { lock.unlock() }
    return time
  }

  package var elapsedNanoseconds: Int64 {
    lock.lock()
    defer { lock.unlock() }
    return tick
  }

  var wallClock: (now: Date, wasShown: Bool) { lock.run { (date, hasShownDate) } }

  func showDate() -> Date {
    lock.run {
      hasShownDate = true
      return date
    }
  }

  func setDate(_ newDate: Date) {
    lock.run {
      let jump = Duration(clampingSeconds: (newDate.timeIntervalSince(date) * 1e3).rounded()) / 1000
      let exactJump = interval(until: newDate)
      jumps += exactJump
      events.followDate(jumpingBy: exactJump)
      (wallClockAnchor, earliestDate) = ((newDate, time), nil)
      appendLine(.text("date moved by \(jump.readable)"), kind: .clock)
    }
  }

  /// The elapsed time, with each jump of the wall clock added.
  package var elapsedOnWallClock: Duration { lock.run { time + jumps } }

  /// Lets time pass without firing anything. The events in between are then overdue.
  package func skip(_ duration: Duration) {
    lock.run { move(to: time + duration, tick: (time + duration).nanoseconds) }
  }

  /// Shows the next date that a `Date` can hold, until time has caught up with it.
  ///
  /// A date is a floating-point number, so after a wait until some date the wall clock can be a
  /// fraction of a microsecond short of it. Code that then waits for the remainder calls this.
  package func roundDateUp() {
    lock.run {
      earliestDate = Date(
        timeIntervalSinceReferenceDate: date.timeIntervalSinceReferenceDate.nextUp)
    }
  }

  /// The elapsed time at which the wall clock reads `target`, to the microsecond that a date keeps.
  func time(of target: Date) -> Duration { lock.run { time + interval(until: target) } }

  // MARK: Events

  /// It may count events whose cancellation has not been noticed yet. See `discardCancelled`.
  var pendingCount: Int { lock.run { events.count } }

  /// Counts up with each event that is scheduled.
  var nextSerial: Int { lock.run { events.nextSerial } }

  /// The nanoseconds until the next event, or nil if none will ever fire.
  package var delayOfNextEvent: Int64? {
    lock.run { events.nextTick().flatMap { $0 == EventQueue.never ? nil : $0 - tick } }
  }

  /// A copy of the queue, to list what is pending.
  var queue: EventQueue { lock.run { events } }

  /// - Parameters:
  ///   - event: What to schedule.
  ///   - order: Its place among the events that are due with it.
  ///   - isCancelled: For an event whose cancellation nothing announces. It runs under the lock.
  ///   - delay: Works out the delay from the elapsed time. It runs under the lock.
  func add(
    _ event: Event, order: TieOrder, isCancelled: (@Sendable () -> Bool)?,
    delay: (_ elapsed: Duration) -> Duration
  ) -> EventQueue.Ticket {
    lock.lock()
    defer { lock.unlock() }
    var event = event
    let delay = delay(time)
    event.due = delay > .longestDelay ? Self.beyondReach : delay > .zero ? time + delay : time
    if delay < .nanosecond { event.options = event.options.adding(.immediate) }
    return events.add(event, order: order, isCancelled: isCancelled)
  }

  /// Sets the one event that is never pending: it fires only if time passes it on the way to another
  /// event, or to the end of an `advance`. It must be this package's own.
  package func setPassingEvent(_ event: Event, at target: Date) {
    lock.run {
      var event = event
      event.due = time + interval(until: target)
      passing = (event, event.due.nanoseconds)
    }
  }

  func rank(_ ticket: EventQueue.Ticket) { lock.run { events.rank(ticket) } }

  // These two return what they remove from inside the lock, since releasing it may run a deinit.

  func cancel(_ ticket: EventQueue.Ticket) { _ = lock.run { events.cancel(ticket) } }

  /// Removes the events that were cancelled without notice.
  func discardCancelled() { _ = lock.run { events.removeCancelled() } }

  /// Moves to the next event that is due by `limit`, and takes it. With none, moves to the limit.
  ///
  /// - Parameters:
  ///   - limit: The last tick at which an event may fire.
  ///   - limitTime: The same as a time, or nil to stay at the last event.
  ///   - choices: Picks among events that are due together.
  func step(toward limit: Int64, _ limitTime: Duration?, choices: Choices?) -> Step {
    lock.lock()
    defer { lock.unlock() }
    if passing.tick <= limit, let event = takePassingEvent(toward: limit, stops: limitTime != nil) {
      return .fire(event)
    }
    guard let next = events.nextTick(), next <= limit, let taken = events.take(choices: choices)
    else {
      if let limitTime { move(to: limitTime, tick: limit) }
      return .nothingDue
    }
    if taken.isCancelled { return .discard(taken.event) }
    move(to: taken.event.due, tick: next)
    firingThread = pthread_self()
    if !taken.event.options.has(.silent) { appendLine(taken.event.label, kind: taken.event.kind) }
    return .fire(taken.event)
  }

  func resumeFiring() { lock.run { firingThread = pthread_self() } }

  func stopFiring() { lock.run { if firingThread == pthread_self() { firingThread = nil } } }

  // MARK: The transcript

  var transcript: Transcript { lock.run { lines } }

  /// Writes a line. One that may race is returned instead, unless an event's action is the caller.
  func note(_ text: EventLabel, kind: EventKind, mayRace: Bool) -> Transcript.Entry? {
    lock.lock()
    defer { lock.unlock() }
    guard !mayRace || firingThread == pthread_self() else {
      return Transcript.Entry(label: text, tick: tick, source: kind)
    }
    appendLine(text, kind: kind)
    return nil
  }

  func append(_ line: Transcript.Entry) { lock.run { lines.append(line) } }

  // MARK: Ending

  var hasEnded: Bool { lock.run { isOver } }

  func end() {
    lock.run { isOver = true }
    participants.end()
    // The events leave the lock as the result, so that they are released outside it.
    _ = lock.run { events.count == 0 ? nil : events.take(first: .max) }
  }

  // MARK: With the lock held

  private var date: Date {
    let exact = wallClockAnchor.date + (time - wallClockAnchor.time).timeInterval
    guard let earliestDate, exact < earliestDate else { return exact }
    return earliestDate
  }

  private func interval(until target: Date) -> Duration {
    let microseconds = (target.timeIntervalSince(date) * 1e6).rounded()
    let seconds = (microseconds / 1e6).rounded(.down)
    return Duration(clampingSeconds: seconds)
      + Duration(clampingSeconds: microseconds - seconds * 1e6) / 1_000_000
  }

  private func takePassingEvent(toward limit: Int64, stops: Bool) -> Event? {
    let next = events.nextTick() ?? EventQueue.never
    let destination = next <= limit ? next : stops ? limit : tick
    guard passing.tick <= max(destination, tick), let event = passing.event else { return nil }
    move(to: event.due, tick: passing.tick)
    passing = (nil, EventQueue.never)
    return event
  }

  private func appendLine(_ text: EventLabel, kind: EventKind) {
    lines.append(Transcript.Entry(label: text, tick: tick, source: kind))
  }

  private func move(to newTime: Duration, tick newTick: Int64) {
    if newTime > time { time = newTime }
    if newTick > tick { tick = newTick }
  }
}
