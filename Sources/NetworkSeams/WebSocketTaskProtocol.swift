import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// The app's end of a WebSocket, with the methods of `URLSessionWebSocketTask`.
public protocol WebSocketTaskProtocol: SessionTask {
  /// The server's answer to the handshake, once it has come.
  var response: URLResponse? { get }

  /// The code with which either side closed the socket. It is `.invalid` if neither has.
  var closeCode: URLSessionWebSocketTask.CloseCode { get }

  /// The reason that came with `closeCode`.
  var closeReason: Data? { get }

  /// The size in bytes of the largest message that can be received. A larger one ends the socket.
  var maximumMessageSize: Int { get set }

  /// Sends a message, once the handshake is done.
  func send(_ message: URLSessionWebSocketTask.Message) async throws

  /// Sends a message, and calls the handler when it has gone or failed.
  func send(
    _ message: URLSessionWebSocketTask.Message,
    completionHandler: @escaping @Sendable ((any Error)?) -> Void)

  /// Waits for the next message. It throws once the socket has ended and none is left.
  func receive() async throws -> URLSessionWebSocketTask.Message

  /// Calls the handler with the next message, or with the error that ended the socket.
  func receive(
    completionHandler:
      @escaping @Sendable (Result<URLSessionWebSocketTask.Message, any Error>) -> Void)

  /// Sends a ping, and calls the handler when its pong arrives or the socket ends.
  func sendPing(pongReceiveHandler: @escaping @Sendable ((any Error)?) -> Void)

  /// Closes the socket, and tells the server why.
  func cancel(with closeCode: URLSessionWebSocketTask.CloseCode, reason: Data?)
}

extension URLSessionWebSocketTask: WebSocketTaskProtocol {}

// Older versions of Foundation on Linux have only the `async` forms.
extension WebSocketTaskProtocol {
  /// Sends a message from a task of its own, and calls the handler when it has gone or failed.
  public func send(
    _ message: URLSessionWebSocketTask.Message,
    completionHandler: @escaping @Sendable ((any Error)?) -> Void
  ) {
    Task {
      do {
        try await send(message)
        completionHandler(nil)
      } catch {
        completionHandler(error)
      }
    }
  }

  /// Waits for the next message in a task of its own, and calls the handler with the outcome.
  public func receive(
    completionHandler:
      @escaping @Sendable (Result<URLSessionWebSocketTask.Message, any Error>) -> Void
  ) {
    Task {
      do {
        completionHandler(.success(try await receive()))
      } catch {
        completionHandler(.failure(error))
      }
    }
  }
}

extension WebSocketTaskProtocol {
  /// Sends a ping and waits for its pong. Cancelling the task ends the wait, but not the socket.
  public func sendPing() async throws {
    let (pongs, continuation) = AsyncThrowingStream<Void, any Error>.makeStream()
    sendPing { continuation.yield(with: $0.map { .failure($0) } ?? .success(())) }
    for try await _ in pongs { return }
    throw CancellationError()
  }
}
