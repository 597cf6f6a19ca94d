/// A handle to an event that has been scheduled. Dropping the handle does not cancel the event.
public struct ScheduledEvent: Sendable {
  enum Target {
    case virtual(Timeline, EventQueue.Ticket)
    case other(cancel: @Sendable () -> Void)
  }

  let target: Target

  /// The handle of an event that was never scheduled, because its delay failed the test.
  package static let refused = ScheduledEvent(target: .other {})

  /// The place for an event that repeats this one, among those that are due with it.
  package var order: TieOrder {
    if case .virtual(_, let ticket) = target { .inherited(rank: ticket.rank) } else { .scheduled }
  }

  /// Keeps the event from firing. This does nothing if it has fired or was cancelled before.
  public func cancel() {
    switch target {
    case .virtual(let timeline, let ticket): timeline.agenda.cancel(ticket)
    case .other(let cancel): cancel()
    }
  }
}
