import Foundation

// The first step: the request is read, and filed with the server.
extension Exchange {
  func start() {
    server.intake.begin()
    connection.open {
      self.cancel()
    } then: { result in
      defer { self.server.intake.end() }
      switch result {
      case .success(let request): self.receive(request)
      case .failure(let error): self.fail(error)
      }
    }
  }

  /// Takes in a request: the first one, or one that follows a redirect or a challenge.
  func receive(_ urlRequest: URLRequest) {
    let request = ReceivedRequest(urlRequest, isWebSocket: connection.isWebSocket)
    if request.method == .get, urlRequest.httpBody?.isEmpty == false {
      return fail(request.error(.dataLengthExceedsMaximum, "A GET request must not have a body."))
    }
    guard let routes = file(request) else { return }
    if let timeline = context.timeline, raceKey == nil {
      let own = routes.raceKey(for: request)
      let key = sender?.key(at: timeline.elapsed, otherwise: own) ?? own
      state.withLock { ($0.raceKey, $0.matchKey) = ("\(request.summary)\0\(key)", key) }
    }
    note("sent")
    // A test that awaits the request goes on only once its answer has been scheduled.
    let announce: @Sendable () -> Void = { self.server.arrivals.add(request) }
    guard routes.isOffline else { return match(request, by: routes, then: announce) }
    if routes.waitsForConnectivity {
      waitForConnectivity(request)
    } else {
      fail(with: .notConnectedToInternet)
    }
    announce()
  }

  /// Nil if the exchange has ended. Its lock is held so that it cannot end during the filing.
  private func file(_ request: ReceivedRequest) -> Routes? {
    state.withLock { state in
      guard !state.isOver else { return nil }
      state.request = request
      return server.state.withLock { server in
        let number = state.number ?? server.requests.count
        state.number = number
        server.inFlight[number] = self
        server.requests.append(request)
        return Routes(server, for: request)
      }
    }
  }

  private func waitForConnectivity(_ request: ReceivedRequest) {
    note("waits for connectivity")
    startConnectivityTimeout(for: request)
    state.withLock { $0.isWaitingForConnectivity = true }
    // The network may have come back since the request was filed.
    if !server.state.withLock({ $0.isOffline }) { networkCameBack() }
  }

  func networkWentAway() {
    guard !state.withLock({ $0.isWaitingForConnectivity }) else { return }
    setRacing(true)
    fail(with: .networkConnectionLost)
  }

  func networkCameBack() {
    guard state.replace(\.isWaitingForConnectivity, with: false), !isOver,
      let request = state.withLock({ $0.request })
    else { return }
    track(.step, cancel: nil)
    setRacing(true)
    match(request, by: server.state.withLock { Routes($0, for: request) }) {}
  }
}
