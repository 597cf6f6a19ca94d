import Foundation

// What the app does to a socket.
extension Socket {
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
  func handOver(_ state: inout State, _ effects: inout Effects) {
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
      note("client sent \(Self.describe(message))", state, &effects)
      state.received.append(message)
      effects.append { [self] in
        rules.answer(message, from: WebSocketPeer(self, request: handshake.request), in: context)
        arrivals.add(message)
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
    context.waits.limitUnattended(wait) { [summary] limit in
      """
      A task has waited \(limit.readable) of real time \(subject) \(summary).

      Check that the socket was resumed. Then answer through its peer, close it, or move the timeline.
      """
    }
  }
}
