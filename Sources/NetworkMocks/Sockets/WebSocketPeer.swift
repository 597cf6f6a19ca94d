import Foundation

/// The server's end of one WebSocket, through which the test talks to the client.
///
/// Delays are virtual if the network has a timeline. What is sent once the socket has ended is
/// lost, as on a real line.
public struct WebSocketPeer: Sendable {
  /// The handshake's request, with its headers and cookies.
  public let request: URLRequest
  let socket: Socket

  init(_ socket: Socket, request: URLRequest) {
    (self.socket, self.request) = (socket, request)
  }

  /// Every message that the client has sent, in order.
  public var messages: [URLSessionWebSocketTask.Message] { socket.state.read { $0.received } }

  /// How many pings the client has sent.
  public var pingCount: Int { socket.state.read { $0.pingCount } }

  /// Whether neither side has closed the socket, and the line has not dropped.
  public var isOpen: Bool { socket.state.read { $0.handshake != nil && !$0.hasSentClose } }

  /// The code with which the socket was closed. It is `.invalid` while it is open, or if it dropped.
  public var closeCode: URLSessionWebSocketTask.CloseCode {
    socket.state.read { $0.close?.code ?? .invalid }
  }

  /// The reason that came with `closeCode`.
  public var closeReason: Data? { socket.state.read { $0.close?.reason } }

  /// Whether later pings get a pong. They do unless the stub has `ignorePings()`.
  public var answersPings: Bool {
    get {
      socket.state.read { state in
        guard case .open(_, let rules) = state.phase else { return false }
        return state.answersPings ?? rules.answersPings
      }
    }
    nonmutating set { socket.state.change { state, _ in state.answersPings = newValue } }
  }

  /// Sends text, now or after a delay.
  public func send(
    _ text: String, after delay: Duration = .zero,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    send(.string(text), after: delay...delay, fileID: fileID, filePath: filePath, line: line)
  }

  /// Sends bytes, now or after a delay.
  public func send(
    _ data: Data, after delay: Duration = .zero,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    send(.data(data), after: delay...delay, fileID: fileID, filePath: filePath, line: line)
  }

  /// Sends a message after a delay that `Timeline.explore` draws. Elsewhere it is the lower bound.
  public func send(
    _ message: URLSessionWebSocketTask.Message,
    after delay: ClosedRange<Duration> = .zero ... .zero,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    socket.after(delay, "message from", at: CallSite(fileID, filePath, line)) {
      $0.transmit(.message(message))
    }
  }

  /// Closes the socket. The client reads what was sent before, and then finds the code.
  ///
  /// Its calls then fail with the POSIX error `ENOTCONN`, which is 57 on Apple's platforms.
  ///
  /// A code or a reason that no server can send fails the test.
  public func close(
    _ code: URLSessionWebSocketTask.CloseCode = .normalClosure, reason: Data? = nil,
    after delay: Duration = .zero,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    // See RFC 6455, sections 5.5 and 7.4.1.
    guard ![0, 1005, 1006, 1015].contains(code.rawValue) else {
      return socket.context.fail(
        "No server can send the close code \(code.rawValue). Pass another, or call drop() to end the socket with none.",
        at: site)
    }
    guard reason.map({ $0.count <= 123 && String(data: $0, encoding: .utf8) != nil }) ?? true else {
      return socket.context.fail(
        "No server can send this close reason. Pass at most 123 bytes of UTF-8.", at: site)
    }
    socket.after(delay...delay, "closing of", at: site) {
      $0.transmit(.close(code, reason: reason))
    }
  }

  /// Cuts the line, with no close code. What is still on its way is lost.
  public func drop(
    after delay: Duration = .zero,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    socket.after(delay...delay, "drop of", at: CallSite(fileID, filePath, line)) { $0.drop() }
  }

  /// Returns the client's oldest message that no earlier call returned, and waits if need be.
  ///
  /// It does not move virtual time. If the socket ends first, or none comes within `limit`, the test
  /// fails and this throws. The limit counts as that of `nextRequest` does.
  @discardableResult
  public func nextMessage(
    within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async throws -> URLSessionWebSocketTask.Message {
    try await socket.mailbox.next(
      "a message to \(socket.summary)", within: limit, in: socket.context,
      at: CallSite(fileID, filePath, line),
      orFail: { absence in
        let sent = messages.lazy.map(Socket.describe)
        return Wording.paragraphs(
          "Expected another message to \(socket.summary), but \(absence.reason).",
          sent.isEmpty ? "The client sent none." : "The client sent:\n" + Wording.list(sent),
          absence.advice ?? "If the client sends it after a delay, advance the timeline first.")
      })
  }

  /// Does the same for a message that must be text, which unlike a message can be compared.
  @discardableResult
  public func nextText(
    within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async throws -> String {
    let message = try await nextMessage(
      within: limit, fileID: fileID, filePath: filePath, line: line)
    if case .string(let text) = message { return text }
    throw socket.context.failAndStop(
      "Expected text to \(socket.summary), but the client sent \(Socket.describe(message)) of data."
        + "\n\nRead it with nextMessage().", at: CallSite(fileID, filePath, line))
  }
}
