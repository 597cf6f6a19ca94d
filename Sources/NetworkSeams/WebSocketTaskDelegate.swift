import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// Hears of a socket's opening and closing, as a `URLSessionWebSocketDelegate` does.
///
/// The calls come in order, on a queue of the session's. Each has a default that does nothing.
public protocol WebSocketTaskDelegate: AnyObject, Sendable {
  /// The server has accepted the handshake, and has chosen this subprotocol, if any.
  func webSocketTask(_ task: any WebSocketTaskProtocol, didOpenWithProtocol name: String?)

  /// An open socket has been closed with a code, by either side.
  func webSocketTask(
    _ task: any WebSocketTaskProtocol, didCloseWith closeCode: URLSessionWebSocketTask.CloseCode,
    reason: Data?)

  /// The last call. There is an error unless the socket was closed with a code.
  func webSocketTask(_ task: any WebSocketTaskProtocol, didCompleteWithError error: (any Error)?)
}

extension WebSocketTaskDelegate {
  /// Does nothing.
  public func webSocketTask(_ task: any WebSocketTaskProtocol, didOpenWithProtocol name: String?) {}

  /// Does nothing.
  public func webSocketTask(
    _ task: any WebSocketTaskProtocol, didCloseWith closeCode: URLSessionWebSocketTask.CloseCode,
    reason: Data?
  ) {}

  /// Does nothing.
  public func webSocketTask(
    _ task: any WebSocketTaskProtocol, didCompleteWithError error: (any Error)?
  ) {}
}

/// Passes a real task's calls on. Sendable because it has only a constant.
final class WebSocketForwarder: NSObject, URLSessionWebSocketDelegate, @unchecked Sendable {
  private let delegate: any WebSocketTaskDelegate

  init(to delegate: any WebSocketTaskDelegate) { self.delegate = delegate }

  func urlSession(
    _ session: URLSession, webSocketTask: URLSessionWebSocketTask, didOpenWithProtocol name: String?
  ) {
    delegate.webSocketTask(webSocketTask, didOpenWithProtocol: name)
  }

  func urlSession(
    _ session: URLSession, webSocketTask: URLSessionWebSocketTask,
    didCloseWith closeCode: URLSessionWebSocketTask.CloseCode, reason: Data?
  ) {
    delegate.webSocketTask(webSocketTask, didCloseWith: closeCode, reason: reason)
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?
  ) {
    if let task = task as? URLSessionWebSocketTask {
      delegate.webSocketTask(task, didCompleteWithError: error)
    }
  }
}
