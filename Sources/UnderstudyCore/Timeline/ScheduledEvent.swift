/// A handle to an event that has been scheduled. Dropping the handle does not cancel the event.
public struct ScheduledEvent: Sendable {
  enum Target {
    case virtual(Timeline, EventQueue.Ticket)
    case real(RealTimer)
    case refused
  }

  let target: Target

  /// The handle of an event that was never scheduled, because its delay failed the test.
  package static let refused = ScheduledEvent(target: .refused)

  /// Keeps the event from firing. This does nothing if it has fired or was cancelled before.
  public func cancel() {
    switch target {
    case .virtual(let timeline, let ticket): timeline.cancel(ticket)
    case .real(let timer): timer.cancel()
    case .refused: break
    }
  }
}
