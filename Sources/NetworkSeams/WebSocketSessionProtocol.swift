import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// The part of `URLSession` that opens WebSockets, so that a test can be the server.
///
/// A `URLProtocol` cannot stand in for a socket, so code that opens one takes this in place of a
/// session.
public protocol WebSocketSessionProtocol: Sendable {
  /// The kind of task that the session makes.
  associatedtype WebSocketTask: WebSocketTaskProtocol

  /// Prepares a socket. Call `resume()` on the result to connect.
  func webSocketTask(with request: URLRequest) -> WebSocketTask

  /// Prepares a socket whose opening and closing `delegate` hears of. It is kept until the task ends.
  func webSocketTask(with request: URLRequest, delegate: any WebSocketTaskDelegate) -> WebSocketTask
}

extension URLSession: WebSocketSessionProtocol {
  /// The kind of WebSocket task that the session makes.
  public typealias WebSocketTask = URLSessionWebSocketTask
}

extension WebSocketSessionProtocol {
  /// Gives the delegate to the task, if that is a `URLSessionWebSocketTask`.
  public func webSocketTask(with request: URLRequest, delegate: any WebSocketTaskDelegate)
    -> WebSocketTask
  {
    let task = webSocketTask(with: request)
    (task as? URLSessionWebSocketTask)?.delegate = WebSocketForwarder(to: delegate)
    return task
  }

  /// Prepares a socket to a `ws` or `wss` URL. Call `resume()` on the result to connect.
  public func webSocketTask(with url: URL) -> WebSocketTask {
    webSocketTask(with: URLRequest(url: url))
  }

  /// Prepares a socket that offers these subprotocols in its handshake.
  public func webSocketTask(with url: URL, protocols: [String]) -> WebSocketTask {
    var request = URLRequest(url: url)
    if !protocols.isEmpty {
      request.setValue(
        protocols.joined(separator: ", "), forHTTPHeaderField: "Sec-WebSocket-Protocol")
    }
    return webSocketTask(with: request)
  }
}
