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
    _ action: @escaping Action
  ) {
    context.checkOwner(at: site)
    context.waits.noteProgress()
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
  private var now: Duration { context.timeline?.elapsed ?? .zero }

  func transmit(_ frame: ServerFrame, _ state: inout State, _ effects: inout Effects) {
    guard let handshake = state.handshake, !state.hasSentClose else { return }
    if case .close = frame { state.hasSentClose = true }
    guard handshake.latency.upperBound > .zero else { return arrive(frame, &state, &effects) }
    state.inTransit.append(frame)
    let latency = context.pick(handshake.latency, for: "latency of a frame from \(summary)")
    let order = TieOrder.racing(key: handshake.raceKey ?? "")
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
