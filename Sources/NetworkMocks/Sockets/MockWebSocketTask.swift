import Foundation

/// The app's end of a socket to a `MockNetwork`.
///
/// Completion handlers run in order on a queue of the task's own. Cancelling a Swift task ends the
/// call that it awaits, and leaves the socket open.
public final class MockWebSocketTask: WebSocketTaskProtocol {
  private let server: Server
  private let socket: Socket
  private let isResumed = Locked(false)
  private let handlers = DispatchQueue(label: "Understudy.WebSocket")

  init(_ request: URLRequest, server: Server) {
    self.server = server
    socket = Socket(request, of: server)
  }

  func tell(_ delegate: any WebSocketTaskDelegate) {
    socket.observe { [self] change in
      handlers.async {
        switch change {
        case .opened(let name): delegate.webSocketTask(self, didOpenWithProtocol: name)
        case .closed(let code, let reason):
          delegate.webSocketTask(self, didCloseWith: code, reason: reason)
        case .ended(let error): delegate.webSocketTask(self, didCompleteWithError: error)
        }
      }
    }
  }

  /// The server's answer to the handshake, once it has come.
  public var response: URLResponse? { socket.state.read { $0.response } }

  /// The code with which either side closed the socket. It is `.invalid` if neither has.
  public var closeCode: URLSessionWebSocketTask.CloseCode {
    socket.state.read { $0.close?.code ?? .invalid }
  }

  /// The reason that came with `closeCode`.
  public var closeReason: Data? { socket.state.read { $0.close?.reason } }

  /// The size of the largest message that can be received. It starts at 1 MiB, as a real task's.
  public var maximumMessageSize: Int {
    get { socket.state.read { $0.maximumMessageSize } }
    set { socket.state.change { state, _ in state.maximumMessageSize = newValue } }
  }

  /// Sends the handshake. A second call does nothing.
  public func resume() {
    guard !isResumed.replace(with: true) else { return }
    Exchange(server: server, connection: socket, context: server.context.forCaller()).start()
  }

  /// Ends the socket with no close code.
  public func cancel() { cancel(with: .invalid, reason: nil) }

  /// Closes the socket. The calls that wait on it fail with `URLError.cancelled`.
  public func cancel(with closeCode: URLSessionWebSocketTask.CloseCode, reason: Data?) {
    socket.cancel(with: closeCode, reason: reason)
  }

  /// Sends a message, once the handshake is done.
  public func send(_ message: URLSessionWebSocketTask.Message) async throws {
    try await socket.send(message).outcome().get().get()
  }

  /// Sends a message, and calls the handler when it has gone or failed.
  public func send(
    _ message: URLSessionWebSocketTask.Message,
    completionHandler: @escaping @Sendable ((any Error)?) -> Void
  ) {
    report(socket.send(message)) { completionHandler($0.error) }
  }

  /// Waits for the next message. It throws once the socket has ended and none is left.
  public func receive() async throws -> URLSessionWebSocketTask.Message {
    try await socket.receive().outcome().get().get()
  }

  /// Calls the handler with the next message, or with the error that ended the socket.
  public func receive(
    completionHandler:
      @escaping @Sendable (Result<URLSessionWebSocketTask.Message, any Error>) -> Void
  ) {
    report(socket.receive(), to: completionHandler)
  }

  /// Sends a ping, and calls the handler when its pong arrives or the socket ends.
  public func sendPing(pongReceiveHandler: @escaping @Sendable ((any Error)?) -> Void) {
    report(socket.ping()) { pongReceiveHandler($0.error) }
  }

  private func report<Value>(
    _ wait: Socket.Outcome<Value>,
    to handler: @escaping @Sendable (Result<Value, any Error>) -> Void
  ) {
    wait.whenEnded { [handlers] outcome in
      handlers.async { handler(Result { try outcome.get().get() }) }
    }
  }
}

extension Result {
  fileprivate var error: Failure? {
    if case .failure(let error) = self { error } else { nil }
  }
}
