import Foundation

/// A WebSocket server of a `MockNetwork`. It accepts each handshake and answers each ping.
///
/// Give it rules by chaining, or await a connection and play the server yourself.
public final class WebSocketStub: Sendable {
  /// The stub that answers the handshake, with `matching`, `delay`, `hold`, `fail`, `times`, `then`
  /// and the rest.
  ///
  /// Status 200, which it starts with, or 101 accepts the socket. Any other refuses it.
  public let handshake: NetworkStub
  private let endpoint = SocketEndpoint()
  private let context: MockContext

  init(_ handshake: NetworkStub, context: MockContext) {
    (self.handshake, self.context) = (handshake, context)
    handshake.state.withLock { $0.upgrade = endpoint }
  }

  /// The server's end of each socket that was accepted, in order.
  public var connections: [WebSocketPeer] { endpoint.peers.value }

  /// Refuses the handshake. The client gets `badServerResponse`, and the status in `response`.
  @discardableResult
  public func refuse(
    statusCode: Int = 403,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    _ = handshake.attempt(at: CallSite(fileID, filePath, line)) {
      if statusCode == 101 || statusCode == 200 {
        throw Misuse("The status code \(statusCode) accepts a socket. Pass one such as 403.")
      }
      handshake.statusCode(statusCode, fileID: fileID, filePath: filePath, line: line)
    }
    return self
  }

  /// Calls a closure with each socket as it opens, for instance to greet the client.
  @discardableResult
  public func onConnect(_ greet: @escaping @Sendable (WebSocketPeer) -> Void) -> Self {
    endpoint.rules.state.withLock { $0.greetings.append(greet) }
    return self
  }

  /// Calls a closure with each message of the client's, in order. It must not block.
  ///
  /// An `#expect` inside it counts for this test. The message still goes to `nextMessage()`.
  @discardableResult
  public func onMessage(
    _ answer: @escaping @Sendable (URLSessionWebSocketTask.Message, WebSocketPeer) -> Void
  ) -> Self {
    endpoint.rules.state.withLock { $0.messageRules.append(answer) }
    return self
  }

  /// Sends `answer` whenever the client sends exactly `text`.
  @discardableResult
  public func reply(to text: String, with answer: String) -> Self {
    onMessage { message, peer in
      if case .string(text) = message { peer.socket.transmit(.message(.string(answer))) }
    }
  }

  /// Leaves pings without a pong, as a dead line does.
  @discardableResult
  public func ignorePings() -> Self {
    endpoint.rules.state.withLock { $0.answersPings = false }
    return self
  }

  /// Returns the oldest socket that no earlier call returned, and waits for one if need be.
  ///
  /// It does not move virtual time. If none opens within `limit`, the test fails and this throws.
  /// The limit counts as that of `nextRequest` does.
  @discardableResult
  public func nextConnection(
    within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async throws -> WebSocketPeer {
    try await endpoint.mailbox.next(
      "a connection to \(self.handshake.summary)", within: limit, in: context,
      at: CallSite(fileID, filePath, line),
      orFail: { absence in
        Wording.paragraphs(
          "Expected another connection to \(handshake.summary), but \(absence.reason).",
          "Check that the code uses network.webSocketSession and resumes its task. If it connects "
            + "after a delay, advance the timeline first.", absence.advice)
      })
  }
}
