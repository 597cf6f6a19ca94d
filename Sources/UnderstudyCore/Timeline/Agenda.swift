import Foundation

/// A timeline's time, its pending events and its transcript, behind one lock.
///
/// Time never goes back, and moves only in `step`: to the event that it takes, or to its goal.
/// Nothing here runs or releases a closure of the user's with the lock held.
final class Agenda: Sendable {
  enum Step {
    case fire(Event)
    /// Time is about to move, and the participants have not yet had their say.
    case reconcile
    case nothingDue
  }

  private struct State {
    var elapsed = Duration.zero
    var tick: Int64 = 0
    var wallClock: (date: Date, elapsed: Duration)
    var hasShownDate = false
    var queue = EventQueue()
    var transcript = Transcript()
    var participants: [any TimelineParticipant] = []
    /// The thread that fires events, while it does. What it notes meanwhile races with nothing.
    var firingThread: pthread_t?
    var hasEnded = false

    var now: Date { wallClock.date + (elapsed - wallClock.elapsed).timeInterval }

    mutating func note(_ text: String, kind: EventKind) {
      transcript.append(Transcript.Entry(text: text, tick: tick, source: kind))
    }

    mutating func move(to time: Duration, tick: Int64) {
      (elapsed, self.tick) = (max(elapsed, time), max(self.tick, tick))
    }
  }

  private static let beyondReach = Duration.longestDelay * 3
  private let state: Locked<State>

  init(start: Date) { state = Locked(State(wallClock: (start, .zero))) }

  // MARK: Time

  var elapsed: Duration { state.withLock { $0.elapsed } }
  var wallClock: (now: Date, wasShown: Bool) { state.withLock { ($0.now, $0.hasShownDate) } }

  func showDate() -> Date {
    state.withLock { state in
      state.hasShownDate = true
      return state.now
    }
  }

  func setDate(_ date: Date) {
    state.withLock { state in
      let jump =
        Duration(clampingSeconds: (date.timeIntervalSince(state.now) * 1e3).rounded()) / 1000
      state.wallClock = (date, state.elapsed)
      state.note("date moved by \(jump.readable)", kind: .clock)
    }
  }

  /// The elapsed time at which the wall clock reads `date`, to the microsecond that a date keeps.
  func time(of date: Date) -> Duration {
    state.withLock { state in
      let microseconds = (date.timeIntervalSince(state.now) * 1e6).rounded()
      let seconds = (microseconds / 1e6).rounded(.down)
      return state.elapsed + Duration(clampingSeconds: seconds)
        + Duration(clampingSeconds: microseconds - seconds * 1e6) / 1_000_000
    }
  }

  // MARK: Events

  var pendingCount: Int { state.withLock { $0.queue.count } }
  /// Counts up with each event that is scheduled.
  var nextSerial: Int { state.withLock { $0.queue.nextSerial } }
  var hasEventToCome: Bool {
    state.withLock { $0.queue.nextTick() ?? EventQueue.never != EventQueue.never }
  }
  var hasEventDueNow: Bool { state.withLock { $0.queue.nextTick() == $0.tick } }

  /// A copy of the queue, to list what is pending.
  var queue: EventQueue { state.withLock { $0.queue } }

  func add(_ event: Event, order: TieOrder, delay: (_ elapsed: Duration) -> Duration)
    -> EventQueue.Ticket
  {
    state.withLock { state in
      var event = event
      let delay = max(delay(state.elapsed), .zero)
      if delay < .nanoseconds(1) { event.options.insert(.immediate) }
      let due = delay > .longestDelay ? Self.beyondReach : state.elapsed + delay
      return state.queue.add(event, due: due, order: order)
    }
  }

  func rank(_ ticket: EventQueue.Ticket) { state.withLock { $0.queue.rank(ticket) } }

  func cancel(_ ticket: EventQueue.Ticket) {
    // The action leaves the lock as the result, because releasing it may run a user's deinit.
    _ = state.withLock { $0.queue.cancel(ticket) }
  }

  /// Moves to the next event that is due by `goal` and takes it. With none, moves to `goal`.
  func step(toward goal: Goal, isReconciled: Bool, choices: Choices?) -> Step {
    state.withLock { state in
      let next = state.queue.nextTick()
      if !isReconciled, !state.participants.isEmpty, next != state.tick { return .reconcile }
      guard let next, next <= goal.tick, let event = state.queue.take(choices: choices) else {
        if let time = goal.time { state.move(to: time, tick: goal.tick) }
        return .nothingDue
      }
      state.move(to: event.due, tick: next)
      state.firingThread = pthread_self()
      if !event.options.contains(.silent) { state.note(event.label, kind: event.kind) }
      return .fire(event)
    }
  }

  func resumeFiring() { state.withLock { $0.firingThread = pthread_self() } }

  func stopFiring() {
    state.withLock { if $0.firingThread == pthread_self() { $0.firingThread = nil } }
  }

  // MARK: The transcript

  var transcript: Transcript { state.withLock { $0.transcript } }

  /// Writes a line. One that may race is returned instead, unless an event's action is the caller.
  func note(_ text: String, kind: EventKind, mayRace: Bool) -> Transcript.Entry? {
    state.withLock { state in
      guard !mayRace || state.firingThread == pthread_self() else {
        return Transcript.Entry(text: text, tick: state.tick, source: kind)
      }
      state.note(text, kind: kind)
      return nil
    }
  }

  func append(_ line: Transcript.Entry) { state.withLock { $0.transcript.append(line) } }

  // MARK: Participants

  var participants: [any TimelineParticipant] { state.withLock { $0.participants } }

  /// Adds a participant, unless one of its type has just been added. Returns the one that counts.
  func add<Participant: TimelineParticipant>(_ participant: Participant) -> Participant {
    state.withLock { state in
      for case let rival as Participant in state.participants { return rival }
      state.participants.append(participant)
      return participant
    }
  }

  func reconcileParticipants() { for participant in participants { participant.reconcile() } }

  // MARK: Ending

  var hasEnded: Bool { state.withLock { $0.hasEnded } }

  func end() {
    state.withLock { $0.hasEnded = true }
    reconcileParticipants()
    // Both are released outside the lock.
    _ = state.withLock { $0.queue.take(first: .max) }
    state.replace(\.participants, with: [])
  }
}

/// How far a call moves time.
struct Goal {
  /// For as long as anything is scheduled.
  static let idle = Goal(time: nil, tick: EventQueue.never - 1)

  let time: Duration?
  let tick: Int64
}

extension Goal {
  init(_ time: Duration) { self.init(time: time, tick: time.nanoseconds) }
}
