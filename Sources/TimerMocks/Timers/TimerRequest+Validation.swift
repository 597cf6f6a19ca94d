import TimerSeams
import UnderstudyCore

extension TimerRequest {
  /// Fails the test at the app's line, and returns false, if no timer can be what was asked for.
  func isAccepted(by context: MockContext) -> Bool {
    let site = CallSite(origin)
    guard !isFromOtherActor else {
      context.fail(
        """
        An actor scheduled a timer, whose action a run loop would call outside that actor.

        Give the actor a Clock and sleep on it in a Task, or schedule the timer from the main actor.
        """, at: site)
      return false
    }
    if repeats && delay <= .zero {
      context.fail(
        "A repeating timer's interval is \(delay.readable). Pass more than zero.", at: site)
      return false
    }
    return context.accepts(delay, as: repeats ? "timer's interval" : "timer's delay", at: site)
      && context.accepts(tolerance, as: "timer's tolerance", at: site)
  }
}
