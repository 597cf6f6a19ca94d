import Foundation

// What the test, as the server, does to a socket.
extension Socket: DroppableSocket {
  func transmit(_ frame: ServerFrame) { state.change { transmit(frame, &$0, &$1) } }

  func drop() {
    state.change { end("was dropped", with: error(.networkConnectionLost), &$0, &$1) }
  }

  /// Runs `action` after a delay that exploration draws from `range`, if the socket is still open.
  func after(
    _ range: ClosedRange<Duration>, _ label: String, at site: CallSite,
    _ action: @escaping @Sendable () -> Void
  ) {
    context.checkOwner(at: site)
    context.waits.noteProgress()
    guard context.accepts(range, as: "delay", at: site) else { return }
    let delay = context.pick(range, for: "delay of \(label) \(summary)")
    guard delay > .zero else { return action() }
    state.change { state, effects in
      schedule(label, after: delay, at: site, order: .scheduled, &state, &effects, action)
    }
  }

  func transmit(_ frame: ServerFrame, _ state: inout State, _ effects: inout Effects) {
    guard let handshake = state.handshake, !state.hasSentClose else { return }
    if case .close = frame { state.hasSentClose = true }
    guard handshake.latency.upperBound > .zero else { return arrive(frame, &state, &effects) }
    state.inTransit.append(frame)
    let latency = context.pick(handshake.latency, for: "latency of a frame from \(summary)")
    let order = TieOrder.racing(key: handshake.raceKey ?? "")
    // Each event brings the oldest frame, so that no draw lets one overtake another.
    schedule("frame from", after: latency, at: nil, order: order, &state, &effects) { [self] in
      self.state.change { state, effects in
        if let oldest = state.inTransit.popFirst() { arrive(oldest, &state, &effects) }
      }
    }
  }

  private func arrive(_ frame: ServerFrame, _ state: inout State, _ effects: inout Effects) {
    switch frame {
    case .message(let message) where Self.size(of: message) > state.maximumMessageSize:
      state.close = (.messageTooBig, nil)
      end("got a message that is too large", with: POSIXError(.EMSGSIZE), &state, &effects)
    case .message(let message):
      note("server sent \(Self.describe(message))", state, &effects)
      state.unread.append(message)
      handOver(&state, &effects)
    case .pong(let wait): effects.append { wait.answer(.success(())) }
    case .close(let code, let reason):
      state.close = (code, reason)
      let cause = "was closed by the server with \(code.rawValue)"
      end(cause, with: error(.networkConnectionLost), &state, &effects)
    }
  }

  private func schedule(
    _ label: String, after delay: Duration, at site: CallSite?, order: TieOrder,
    _ state: inout State, _ effects: inout Effects, _ action: @escaping @Sendable () -> Void
  ) {
    guard state.handshake != nil else { return }
    state.eventCount += 1
    let id = state.eventCount
    state.events[id] = .some(nil)
    effects.append { [self] in
      let event = context.schedule(
        after: delay, label: "\(label) \(summary)", at: site,
        options: [.silent, .finite, .inOrder],
        order: order
      ) { [self] in
        if self.state.change({ state, _ in state.events.removeValue(forKey: id) }) != nil {
          action()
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
