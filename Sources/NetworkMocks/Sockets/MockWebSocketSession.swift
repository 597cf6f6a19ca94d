import Foundation

/// A `WebSocketSessionProtocol` whose sockets go to a `MockNetwork`. It keeps the stubs alive.
public struct MockWebSocketSession: WebSocketSessionProtocol {
  let server: Server

  /// Prepares a socket. Call `resume()` on the result to connect.
  public func webSocketTask(with request: URLRequest) -> MockWebSocketTask {
    MockWebSocketTask(request, server: server)
  }

  /// Prepares a socket whose opening and closing `delegate` hears of. It is kept until the task ends.
  public func webSocketTask(with request: URLRequest, delegate: any WebSocketTaskDelegate)
    -> MockWebSocketTask
  {
    let task = webSocketTask(with: request)
    task.tell(delegate)
    return task
  }
}
