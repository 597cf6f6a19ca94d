import Foundation

/// One WebSocket, which its task and its peer share.
///
/// Its handshake is an exchange like any other request's. Then the client's messages reach the
/// server at once, and the server's frames reach the client in order, after the latency.
final class Socket: Sendable {
  typealias Message = URLSessionWebSocketTask.Message
  typealias CloseCode = URLSessionWebSocketTask.CloseCode
  typealias Outcome<Value: Sendable> = Wait<Result<Value, any Error>>
  /// It is given the socket, so that the socket can keep it.
  typealias Action = @Sendable (Socket) -> Void
  typealias Effects = Sequenced<State>.Effects

  enum Phase {
    case idle
    case connecting(cancel: @Sendable () -> Void)
    case open(Handshake, SocketRules)
    case ended(any Error)
  }

  /// What the client sends.
  enum ClientFrame {
    case message(Message, sent: Outcome<Void>)
    case ping(answered: Outcome<Void>)
  }

  /// What the server sends.
  enum ServerFrame {
    case message(Message)
    case pong(Outcome<Void>)
    case close(CloseCode, reason: Data?)
  }

  struct State {
    var phase = Phase.idle
    weak var server: Server?
    var response: HTTPURLResponse?
    var close: (code: CloseCode, reason: Data?)?
    var maximumMessageSize = 1 << 20

    /// What the client sent before the handshake was done.
    var unsent: [ClientFrame] = []
    var unread: ArraySlice<Message> = []
    var receivers: ArraySlice<Outcome<Message>> = []
    var ignoredPings: [Outcome<Void>] = []

    var received: [Message] = []
    var pingCount = 0
    /// Nil leaves it to the stub.
    var answersPings: Bool?
    var hasSentClose = false
    var inTransit: ArraySlice<ServerFrame> = []
    /// What the test has asked for after a delay, by the time at which it is due.
    var delayed: [Duration: ArraySlice<Action>] = [:]
    /// The time at which an event was last scheduled.
    var lastBurst: Duration?
    /// What to cancel when the socket ends. An event is nil while it is being scheduled.
    var events: [Int: ScheduledEvent?] = [:]
    var eventCount = 0

    var handshake: Handshake? {
      if case .open(let handshake, _) = phase { handshake } else { nil }
    }
  }

  let request: URLRequest
  let context: MockContext
  let settings: SessionSettings
  let state: Sequenced<State>
  let arrivals = Arrivals<Message>(asyncForm: "try await nextMessage()")
  /// The URL for messages, with credentials masked.
  let summary: String

  init(_ request: URLRequest, of server: Server) {
    self.request = request
    context = server.context
    settings = SessionSettings(cookieStorage: server.cookieStorage)
    state = Sequenced(State(server: server))
    summary = Redaction.masking.url(request.url?.absoluteString ?? "")
  }

  /// Ends the socket for both sides, unless it has ended. What has arrived can still be read.
  ///
  /// - Parameter cause: What happened, to follow "the socket".
  func end(_ cause: String, with error: any Error, _ state: inout State, _ effects: inout Effects) {
    if case .ended = state.phase { return }
    note(cause, state, &effects)
    let before = state
    (state.phase, state.unsent, state.receivers) = (.ended(error), [], [])
    (state.ignoredPings, state.inTransit, state.delayed, state.events) = ([], [], [:], [:])
    var waits = before.ignoredPings
    for case .pong(let wait) in before.inTransit { waits.append(wait) }
    for frame in before.unsent {
      switch frame {
      case .message(_, let wait), .ping(let wait): waits.append(wait)
      }
    }
    effects.append { [self, waits, server = before.server, phase = before.phase] in
      if case .connecting(let cancel) = phase { cancel() }
      server?.removeSocket(self)
      arrivals.close(
        because: "the socket \(cause)", advice: "If the client reconnects, await nextConnection().")
      for wait in waits { wait.answer(.failure(error)) }
    }
    effects.append { [events = before.events.values, receivers = before.receivers] in
      for event in events { event?.cancel() }
      for receiver in receivers { receiver.answer(.failure(error)) }
    }
  }

  /// Adds a line to the transcript, if the socket is open.
  func note(
    _ text: @escaping @autoclosure @Sendable () -> String, _ state: State, _ effects: inout Effects
  ) {
    guard context.timeline != nil, let handshake = state.handshake else { return }
    effects.append { [self] in context.note("\(summary) \(text())", raceKey: handshake.raceKey) }
  }

  /// A message for the transcript, short and with credentials masked.
  static func describe(_ message: Message) -> String {
    guard case .string(let text) = message else { return Wording.count(size(of: message), "byte") }
    var redactor = Redactor(.masking)
    return redactor.embedded(String(text.prefix(1_000))).quoted
  }

  static func size(of message: Message) -> Int {
    if case .data(let data) = message { return data.count }
    if case .string(let text) = message { return text.utf8.count }
    return 0
  }

  func error(_ code: URLError.Code) -> URLError { ReceivedRequest(request).error(code) }
}
