/// A request that the app has made, whether or not it got through.
struct Attempt: Sendable {
  let request: ReceivedRequest
  /// The elapsed time at which it reached the server. Nil if the network has been offline since.
  var sentAt: Duration?

  var id: ObjectIdentifier { ObjectIdentifier(request) }

  /// Its line in a list of requests.
  var summary: String { request.summary + (sentAt == nil ? " (not sent: offline)" : "") }
}
