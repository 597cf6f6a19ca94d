import Foundation

/// One WebSocket, which its task and its peer share.
///
/// Its handshake is an exchange like any other request's. Then the client's messages reach the
/// server at once, and the server's frames reach the client in order, after the latency.
final class Socket: UpgradableConnection, DroppableSocket {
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

  /// What a task's delegate hears of.
  enum Change {
    case opened(protocolName: String?)
    case closed(CloseCode, reason: Data?)
    case ended((any Error)?)
  }

  struct State {
    var phase = Phase.idle
    weak var server: Server?
    /// Nil once the socket has ended.
    var observer: (@Sendable (Change) -> Void)?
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
  let mailbox = Mailbox<Message>(asyncForm: "try await nextMessage()")
  /// The URL for messages, with credentials masked.
  let summary: String

  init(_ request: URLRequest, of server: Server) {
    self.request = request
    context = server.context
    settings = SessionSettings(cookies: server.cookies)
    state = Sequenced(State(server: server))
    summary = (request.url?.absoluteString ?? "").masked
  }

  func observe(_ observer: @escaping @Sendable (Change) -> Void) {
    state.change { state, _ in state.observer = observer }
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
      mailbox.close(
        because: "the socket \(cause)", advice: "If the client reconnects, await nextConnection().")
      for wait in waits { wait.answer(.failure(error)) }
    }
    effects.append { [events = before.events.values, receivers = before.receivers] in
      for event in events { event?.cancel() }
      for receiver in receivers { receiver.answer(.failure(error)) }
    }
    guard let observer = state.observer.take() else { return }
    let close = before.handshake == nil || before.close?.code == .invalid ? nil : before.close
    effects.append {
      if let close { observer(.closed(close.code, reason: close.reason)) }
      observer(.ended(close == nil ? error : nil))
    }
  }

  /// Adds a line to the transcript, if the socket is open.
  func note(
    _ text: @escaping @autoclosure @Sendable () -> String, _ state: State, _ effects: inout Effects
  ) {
    guard context.timeline != nil, let handshake = state.handshake else { return }
    effects.append { [context, summary, key = handshake.raceKey] in
      context.note(.deferred { "\(summary) \(text())" }, raceKey: key)
    }
  }

  /// The line keeps only what it will show of the message.
  private func note(
    _ message: Message, sentBy side: String, _ state: State, _ effects: inout Effects
  ) {
    guard context.timeline != nil else { return }
    guard Self.size(of: message) > Self.longestShownText else {
      return note("\(side) sent \(Self.describe(message))", state, &effects)
    }
    let description = Self.describe(message)
    note("\(side) sent \(description)", state, &effects)
  }

  private static let longestShownText = 4096

  /// A message for the transcript, short and with credentials masked.
  static func describe(_ message: Message) -> String {
    guard case .string(let text) = message else { return Wording.count(size(of: message), "byte") }
    return String(text.prefix(longestShownText)).masked.quoted
  }

  static func size(of message: Message) -> Int {
    if case .data(let data) = message { return data.count }
    if case .string(let text) = message { return text.utf8.count }
    return 0
  }

  func error(_ code: URLError.Code) -> URLError { ReceivedRequest(request).error(code) }

  // MARK: The handshake

  // To the exchange that answers its handshake, a socket is the connection.

  var isWebSocket: Bool { true }

  func open(
    onCancel: @escaping @Sendable () -> Void,
    then receive: @escaping @Sendable (Result<URLRequest, URLError>) -> Void
  ) {
    let wasIdle = state.change { state, _ in
      guard case .idle = state.phase else { return false }
      state.phase = .connecting(cancel: onCancel)
      return true
    }
    // The task was cancelled while it was being resumed.
    guard wasIdle else { return receive(.failure(error(.cancelled))) }
    receive(.success(settings.addingCookies(to: request, ifItHasNone: true)))
  }

  func upgrade(after handshake: Handshake) {
    guard let endpoint = handshake.upgrade as? SocketEndpoint else { return }
    let peer = WebSocketPeer(self, request: handshake.request)
    let chosen = handshake.response.value(forHTTPHeaderField: "Sec-WebSocket-Protocol")
    state.change { state, effects in
      guard case .connecting = state.phase else { return }
      state.response = handshake.response
      // A client must refuse such a server. See RFC 6455, section 4.1.
      if let chosen, !handshake.offeredProtocols.contains(chosen) {
        effects.append { [self] in
          context.note(
            "\(summary) failed: the subprotocol \(chosen.quoted) was not offered",
            raceKey: handshake.raceKey)
        }
        return end("was refused", with: error(.badServerResponse), &state, &effects)
      }
      state.phase = .open(handshake.forSocket, endpoint.rules)
      effects.append { [self, server = state.server, observer = state.observer] in
        observer?(.opened(protocolName: chosen))
        server?.addSocket(self)
        endpoint.greet(peer, in: context)
      }
      for frame in state.unsent { send(frame, &state, &effects) }
      state.unsent = []
      effects.append { endpoint.announce(peer) }
    }
  }

  /// Any other answer than an upgrade ends the socket.
  func deliver(_ deliveries: [Delivery]) {
    state.change { state, effects in
      for delivery in deliveries {
        switch delivery {
        case .head(let response):
          state.response = response
          end("was refused", with: error(.badServerResponse), &state, &effects)
        case .failure(let error): end("failed", with: error, &state, &effects)
        case .sent, .body, .end: break
        }
      }
    }
  }

  func redirect(
    to request: URLRequest, after response: HTTPURLResponse, in context: MockContext,
    decide: @escaping @Sendable (RedirectDecision) -> Void
  ) {
    decide(.follow(settings.addingCookies(to: request)))
  }

  func ask(_ challenge: URLAuthenticationChallenge) {
    challenge.sender?.continueWithoutCredential(for: challenge)
  }

  // MARK: The client

  // What the app does to a socket.

  func send(_ message: Message) -> Outcome<Void> {
    submit(waitingFor: "to send to") { .message(message, sent: $0) }
  }

  func ping() -> Outcome<Void> { submit(waitingFor: "for a pong from") { .ping(answered: $0) } }

  func receive() -> Outcome<Message> {
    let wait = Outcome<Message>()
    let isWaiting = state.change { state, effects in
      state.receivers.append(wait)
      handOver(&state, &effects)
      return !state.receivers.isEmpty
    }
    if isWaiting { limit(wait, "for a message from") }
    return wait
  }

  func cancel(with code: CloseCode, reason: Data?) {
    state.change { state, effects in
      if case .ended = state.phase { return }
      (state.close, state.unread) = ((code, reason), [])
      let cause = "was closed by the client" + (code == .invalid ? "" : " with \(code.rawValue)")
      end(cause, with: error(.cancelled), &state, &effects)
    }
  }

  /// Gives the messages that have arrived to the calls that wait for one.
  private func handOver(_ state: inout State, _ effects: inout Effects) {
    while let receiver = state.receivers.first {
      if receiver.hasEnded {
        // It was cancelled, and gets nothing.
      } else if let message = state.unread.popFirst() {
        effects.append { if !receiver.answer(.success(message)) { self.putBack(message) } }
      } else if case .ended(let error) = state.phase {
        effects.append { receiver.answer(.failure(error)) }
      } else {
        return
      }
      state.receivers.removeFirst()
    }
  }

  /// A call that was cancelled just now leaves its message to the next.
  private func putBack(_ message: Message) {
    state.change { state, effects in
      state.unread.insert(message, at: state.unread.startIndex)
      handOver(&state, &effects)
    }
  }

  private func submit(waitingFor subject: String, _ frame: (Outcome<Void>) -> ClientFrame)
    -> Outcome<Void>
  {
    let wait = Outcome<Void>()
    let isDone = state.change { send(frame(wait), &$0, &$1) }
    if !isDone { limit(wait, subject) }
    return wait
  }

  /// Returns whether the frame's wait needs nothing more to end.
  @discardableResult
  func send(_ frame: ClientFrame, _ state: inout State, _ effects: inout Effects) -> Bool {
    switch (state.phase, frame) {
    case (.idle, _), (.connecting, _):
      state.unsent.append(frame)
      return false
    case (.ended(let error), .message(_, let wait)), (.ended(let error), .ping(let wait)):
      effects.append { wait.answer(.failure(error)) }
      return true
    case (.open(let handshake, let rules), .message(let message, let wait)):
      note(message, sentBy: "client", state, &effects)
      state.received.append(message)
      effects.append { [self] in
        rules.answer(message, from: WebSocketPeer(self, request: handshake.request), in: context)
        mailbox.add(message)
        wait.answer(.success(()))
      }
      return true
    case (.open(_, let rules), .ping(let wait)):
      let isAnswered = (state.answersPings ?? rules.answersPings) && !state.hasSentClose
      note(isAnswered ? "client pinged" : "client pinged, and got no pong", state, &effects)
      state.pingCount += 1
      if isAnswered {
        transmit(.pong(wait), &state, &effects)
      } else {
        state.ignoredPings.append(wait)
      }
      return false
    }
  }

  private func limit<Value>(_ wait: Outcome<Value>, _ subject: String) {
    context.runtime.watch(
      wait,
      for: .test { [summary] limit in
        """
        A task has waited \(limit.readable) of real time \(subject) \(summary).

        Check that the socket was resumed. Then answer through its peer, close it, or move the timeline.
        """
      })
  }

  // MARK: The server

  // What the test, as the server, does to a socket.

  func transmit(_ frame: ServerFrame) { state.change { transmit(frame, &$0, &$1) } }

  func drop() {
    state.change { end("was dropped", with: error(.networkConnectionLost), &$0, &$1) }
  }

  /// Runs `action` after a delay that exploration draws from `range`, if the socket is still open.
  func after(
    _ range: ClosedRange<Duration>, _ label: String, at site: CallSite,
    _ action: @escaping Action
  ) {
    context.checkOwner(at: site)
    context.runtime.timeouts.noteAction()
    guard context.accepts(range, as: "delay", at: site) else { return }
    let delay = context.pick(range, for: "delay of \(label) \(summary)")
    guard delay > .zero else { return action(self) }
    state.change { state, effects in
      guard state.handshake != nil else { return }
      let due = now + delay
      state.delayed[due, default: []].append(action)
      schedule(label, after: delay, at: site, order: .scheduled, &state, &effects) {
        [self] state, effects in
        // Each event runs the oldest that is due with it, so that none overtakes another.
        if let oldest = state.delayed[due]?.popFirst() { effects.append { oldest(self) } }
        if state.delayed[due]?.isEmpty == true { state.delayed[due] = nil }
      }
    }
  }

  /// With no timeline it stands still, so that equal delays count as due together.
  private var now: Duration { context.elapsed }

  func transmit(_ frame: ServerFrame, _ state: inout State, _ effects: inout Effects) {
    guard let handshake = state.handshake, !state.hasSentClose else { return }
    if case .close = frame { state.hasSentClose = true }
    guard handshake.latency.upperBound > .zero else { return arrive(frame, &state, &effects) }
    state.inTransit.append(frame)
    let latency = context.pick(handshake.latency, for: "latency of a frame from \(summary)")
    let order = TieOrder.racing(ifKeyed: handshake.raceKey)
    // Each event brings the oldest frame, so that no draw lets one overtake another.
    schedule("frame from", after: latency, at: nil, order: order, &state, &effects) {
      [self] state, effects in
      if let oldest = state.inTransit.popFirst() { arrive(oldest, &state, &effects) }
    }
  }

  private func arrive(_ frame: ServerFrame, _ state: inout State, _ effects: inout Effects) {
    switch frame {
    case .message(let message) where Self.size(of: message) > state.maximumMessageSize:
      state.close = (.messageTooBig, nil)
      end("got a message that is too large", with: POSIXError(.EMSGSIZE), &state, &effects)
    case .message(let message):
      note(message, sentBy: "server", state, &effects)
      state.unread.append(message)
      handOver(&state, &effects)
    case .pong(let wait): effects.append { wait.answer(.success(())) }
    case .close(let code, let reason):
      state.close = (code, reason)
      let cause = "was closed by the server with \(code.rawValue)"
      end(cause, with: POSIXError(.ENOTCONN), &state, &effects)
    }
  }

  private func schedule(
    _ label: String, after delay: Duration, at site: CallSite?, order: TieOrder,
    _ state: inout State, _ effects: inout Effects,
    _ change: @escaping @Sendable (inout State, inout Effects) -> Void
  ) {
    // A conversation may be endless, but a burst is not, so only the first of one counts.
    let isInBurst = state.lastBurst == now && delay > .zero
    let options: EventOptions = isInBurst ? [.silent, .finite] : .silent
    (state.lastBurst, state.eventCount) = (now, state.eventCount + 1)
    let id = state.eventCount
    state.events[id] = .some(nil)
    effects.append { [self] in
      let event = context.schedule(
        after: delay, label: "\(label) \(summary)", at: site, options: options, order: order
      ) {
        self.state.change { state, effects in
          if state.events.removeValue(forKey: id) != nil { change(&state, &effects) }
        }
      }
      let isWanted = self.state.change { state, _ in
        if state.events[id] != nil { state.events[id] = event }
        return state.events[id] != nil
      }
      if !isWanted { event.cancel() }
    }
  }
}

extension Handshake {
  fileprivate var offeredProtocols: [String] {
    request.value(forHTTPHeaderField: "Sec-WebSocket-Protocol")?.headerItems ?? []
  }

  /// Without the endpoint, which holds the socket.
  fileprivate var forSocket: Handshake {
    var handshake = self
    handshake.upgrade = nil
    return handshake
  }
}
