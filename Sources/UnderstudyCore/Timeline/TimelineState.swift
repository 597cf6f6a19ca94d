import Foundation

/// Everything about a timeline that changes, behind its one lock.
struct TimelineState {
  enum Step {
    case fire(Event)
    /// Time is about to move, and participants have not yet had their say.
    case reconcile
    case nothingDue
  }

  private(set) var elapsed: Duration = .zero
  private(set) var tick: Int64 = 0
  var wallClock: (date: Date, elapsed: Duration)
  var hasShownDate = false
  var queue = EventQueue()
  var participants: [any TimelineParticipant] = []
  var turns = Turns()
  var racingWork = RacingWork()
  var hasEnded = false
  private var log = Transcript()
  private var racingNotes = RacingItems<Transcript.Entry>()

  init(start: Date) { wallClock = (start, .zero) }

  /// Whether no event will ever fall due, and no work waits for the end of the step.
  var isIdle: Bool {
    mutating get {
      endStep()
      return racingWork.isEmpty && queue.nextTick() ?? EventQueue.never == EventQueue.never
    }
  }

  var now: Date { wallClock.date + (elapsed - wallClock.elapsed).timeInterval }

  var transcript: Transcript {
    var transcript = log
    for entry in racingNotes.sorted { transcript.append(entry) }
    return transcript
  }

  mutating func note(_ text: String, kind: EventKind, raceKey: String? = nil) {
    let entry = Transcript.Entry(text: text, tick: tick, source: kind)
    if let raceKey { racingNotes.add(entry, key: raceKey) } else { log.append(entry) }
  }

  mutating func endStep() {
    queue.endStep()
    guard !racingNotes.isEmpty else { return }
    for entry in racingNotes.takeSorted() { log.append(entry) }
  }

  /// Moves to the next event that is due by `goal` and takes it. With none, moves to `goal`.
  mutating func step(toward goal: Goal, isReconciled: Bool, choices: Choices?) -> Step {
    endStep()
    let next = queue.nextTick()
    if !isReconciled, !participants.isEmpty, next != tick { return .reconcile }
    guard let next, next <= goal.tick, let event = queue.take(choices: choices) else {
      if let time = goal.time { move(to: time, tick: goal.tick) }
      return .nothingDue
    }
    move(to: event.due, tick: next)
    if !event.options.contains(.silent) { note(event.label, kind: event.kind) }
    return .fire(event)
  }

  private mutating func move(to time: Duration, tick: Int64) {
    elapsed = max(elapsed, time)
    self.tick = max(self.tick, tick)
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
