import Foundation

/// Notices that one call keeps firing events that schedule more events.
struct RepeatGuard {
  private let firstNewSerial: UInt64
  private let limits: Timeline.Limits
  private let hasEnd: Bool
  private var fired = 0
  private var instant: (time: Duration, fired: Int) = (.zero, 0)
  private var deadline: DispatchTime?

  init(_ state: TimelineState, goal: Goal) {
    firstNewSerial = state.queue.nextSerial
    limits = state.limits
    hasEnd = goal.time != nil
  }

  /// Counts an event that has fired. Returns the cause and the fix once it is one too many.
  mutating func count(_ event: Event) -> (cause: String, fix: String)? {
    guard event.serial >= firstNewSerial, !event.options.contains(.finite) else { return nil }
    fired += 1
    if event.due != instant.time { instant = (event.due, 0) }
    if event.options.contains(.immediate) { instant.fired += 1 }
    guard fired > limits.events else { return nil }
    let count = Wording.count(limits.events, "event")
    if instant.fired > limits.events {
      return (
        "Time cannot move past \(event.due.readable): more than \(count) fired at that instant.",
        "An event keeps scheduling another with no delay. Give it a delay or an end, or raise "
          + "timeline.limits.events."
      )
    }
    guard hasEnd else {
      return (
        "The timeline never goes idle: more than \(count) fired, and they keep coming.",
        "Stop what repeats, or use advance(by:). If it does end, raise timeline.limits.events."
      )
    }
    let deadline = deadline ?? .after(limits.busy)
    self.deadline = deadline
    guard DispatchTime.now() > deadline else { return nil }
    return (
      "The timeline was still firing repeats after \(limits.busy.readable) of real time.",
      "Advance by less, repeat less often, or raise timeline.limits.busy."
    )
  }
}
