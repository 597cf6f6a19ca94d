/// A request, event or transcript line from a thread that races with others within one step.
package struct Arrival: Sendable {
  package enum Kind: Sendable {
    /// A request whose answer depends on which request comes first. The tasks in `senders` may be
    /// blocked until it is answered.
    case request(senders: [WeakTask])
    /// An event, which needs a rank among the events that are due at the same instant.
    case event
    /// A line of the transcript, and the task that is awaiting the thing that the line describes.
    case line(Transcript.Entry, awaitedBy: WeakTask?)
  }

  let kind: Kind
  /// Arrivals are accepted in the order of their keys. Those with equal keys keep the order in
  /// which they arrived.
  let key: String
  /// Acts on it. If that work continues on another thread, the result is a wait for its end.
  package let accept: @Sendable () -> Wait<Void>?

  var isRequest: Bool { if case .request = kind { true } else { false } }
  var line: Transcript.Entry? { if case .line(let entry, _) = kind { entry } else { nil } }
}
