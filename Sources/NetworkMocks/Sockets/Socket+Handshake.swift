import Foundation

// To the exchange that answers its handshake, a socket is the connection.
extension Socket: UpgradableConnection {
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
    let hasCookies = request.value(forHTTPHeaderField: "Cookie") != nil
    receive(.success(hasCookies ? request : settings.addingCookies(to: request)))
  }

  func upgrade(after handshake: Handshake) {
    guard let endpoint = handshake.upgrade as? SocketEndpoint else { return }
    let peer = WebSocketPeer(self, request: handshake.request)
    state.change { state, effects in
      guard case .connecting = state.phase else { return }
      (state.phase, state.response) = (
        .open(handshake.forSocket, endpoint.rules), handshake.response
      )
      effects.append { [self, server = state.server] in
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
}

extension Handshake {
  /// Without the endpoint, which holds the socket.
  fileprivate var forSocket: Handshake {
    var handshake = self
    handshake.upgrade = nil
    return handshake
  }
}
