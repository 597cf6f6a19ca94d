/// Something that reaches a timeline from one of several threads that race within a step.
package struct Arrival: Sendable {
  package enum Kind: Sendable {
    /// A request whose answer depends on who is first. `senders` may be blocked until it has one.
    case request(senders: [WeakTask])
    /// An event, which needs its place among those that are due with it.
    case event
    /// A line of the transcript, and the task that waits for what it tells of.
    case line(Transcript.Entry, awaitedBy: WeakTask?)
  }

  let kind: Kind
  /// Arrivals that race are accepted in the order of their keys, and with equal keys as they came.
  let key: String
  /// Returns false if the work goes on on another thread. What follows it then waits for idle.
  package let accept: @Sendable () -> Bool

  var isRequest: Bool { if case .request = kind { true } else { false } }
  var line: Transcript.Entry? { if case .line(let entry, _) = kind { entry } else { nil } }
}
