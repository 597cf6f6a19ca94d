/// The one guard against work that keeps setting off more of itself.
package final class RepeatGuard {
  /// Calls that move time from within each other's events would use up a small stack soon after this.
  private static let deepestNesting = 64
  /// The most real time that one event counts for. One that took longer may have waited for other tests.
  private static let longestEvent = Duration.microseconds(100)

  private let limits: Limits
  private let hasEnd: Bool
  private var fired = 0
  /// When an event is due that has waited throughout the repeats, and may be what ends them.
  private var horizon: Duration?
  private var instant: (time: Duration, fired: Int) = (.zero, 0)
  private var spent = Duration.zero
  private var lastReading: Duration?

  /// Guards one call that moves time, either up to a given time or for as long as there are events.
  init(limits: Limits, hasEnd: Bool) {
    self.limits = limits
    self.hasEnd = hasEnd
  }

  /// Judges calls that move time from within each other's events, before they use up the stack.
  package static func judge(nesting depth: Int) -> Diagnosis? {
    guard depth > deepestNesting else { return nil }
    return (
      "Events advance the timeline from within each other, \(deepestNesting) deep.",
      "Schedule the later work instead of advancing inside an event."
    )
  }

  /// Judges a chain of callbacks, each of which was set off by the last.
  package static func judge(chain length: Int, limits: Limits) -> Diagnosis? {
    guard length > max(limits.events, 1) else { return nil }
    return (
      "The app asks again in every callback, and the mock answers at once: "
        + "\(Wording.count(length - 1, "callback")) came in a row with no time between them.",
      "End the loop in the app, or make the mock with a timeline and give it a delay.\n"
        + "If the loop does end, raise timeline.limits.events."
    )
  }

  /// Counts an event that the call itself has set off.
  func count(_ event: Event, on agenda: Agenda) -> Diagnosis? {
    guard !event.options.has(.finite) else { return nil }
    if let horizon, event.due >= horizon { (self.horizon, fired) = (nil, 0) }
    fired += 1
    if event.due != instant.time { instant = (event.due, 0) }
    if event.options.has(.immediate) { instant.fired += 1 }
    guard fired > limits.events else { return nil }
    var count: String { Wording.count(limits.events, "event") }
    if instant.fired > limits.events {
      return (
        "Time cannot move past \(event.due.readable): more than \(count) fired at that instant.",
        "An event keeps scheduling another with no delay. Give it a delay or an end, or raise "
          + "timeline.limits.events."
      )
    }
    if !hasEnd, horizon == nil {
      horizon = agenda.queue.lastDue(ofEventsBefore: event.serial - limits.events / 2)
    }
    guard hasEnd || horizon != nil else {
      return (
        "The timeline never goes idle: more than \(count) fired, and they keep coming.",
        "Stop what repeats, or use advance(by:). If it does end, raise timeline.limits.events."
      )
    }
    let now = Duration.uptime
    spent += min(now - (lastReading ?? now), limits.isBusySet ? .longestDelay : Self.longestEvent)
    lastReading = now
    guard spent > limits.busy else { return nil }
    return (
      "The timeline was still firing repeats after \(limits.busy.readable) of real time.",
      "Advance by less, repeat less often, or raise timeline.limits.busy."
    )
  }
}
