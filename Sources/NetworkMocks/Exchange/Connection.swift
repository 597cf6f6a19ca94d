import Foundation

#if canImport(FoundationNetworking)
  typealias PlatformConnection = EmulatedConnection
#else
  typealias PlatformConnection = DirectConnection
#endif

/// The client's end of a request. It hides how each platform's `URLSession` treats a `URLProtocol`.
///
/// Its methods may be called from any thread. After the last delivery or a cancellation, they do
/// nothing.
protocol Connection: AnyObject, Sendable {
  var settings: SessionSettings { get }
  var isWebSocket: Bool { get }
  /// Whether the task that sent the request waits for its end, as far as that can be told.
  var isAwaited: Bool { get }

  /// Produces the request as a server would get it, with its body in `httpBody`.
  func open(
    onCancel: @escaping @Sendable () -> Void,
    then receive: @escaping @Sendable (Result<URLRequest, URLError>) -> Void)

  func deliver(_ deliveries: [Delivery])

  /// Offers a redirect to the session and its delegate.
  func redirect(
    to request: URLRequest, after response: HTTPURLResponse, in context: MockContext,
    decide: @escaping @Sendable (RedirectDecision) -> Void)

  /// Asks for a credential. The challenge's sender gets the answer.
  func ask(_ challenge: URLAuthenticationChallenge)
}

extension Connection {
  var isWebSocket: Bool { false }
  var isAwaited: Bool { true }

  static var webSocketRefusal: String {
    "A URLSession's WebSocket cannot be mocked. Have the code take a WebSocketSessionProtocol, and "
      + "pass it network.webSocketSession."
  }
}

/// What became of a redirect.
enum RedirectDecision: Sendable {
  /// The mock sends the next request.
  case follow(URLRequest)
  /// The session sends it, through a connection of its own.
  case takenOver
  /// The client gets the redirect's own response.
  case declined
}

/// One thing that arrives at the client.
enum Delivery: Sendable {
  /// Progress of the request's body.
  case sent(bytes: Int, inAll: Int, expected: Int)
  case head(HTTPURLResponse)
  case body(Data)
  case end
  case failure(any Error)
}
