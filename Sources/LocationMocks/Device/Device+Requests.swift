// One-shot requests.
extension Device {
  func requestFix(for client: Client) {
    countRequest(of: client)
    guard client.request == nil, client.updates == nil else { return }
    noteRequest("fix requested", of: client)
    let request = FixRequest()
    client.request = request
    guard permissions.authorization == .notDetermined else { return beginRequest(of: client) }
    // The app may be about to ask for authorization, in the same breath.
    queueStep(of: client, for: .request) { [weak request] shared, client in
      shared.change(by: .app) {
        if request?.stage == .awaitingAuthorization { $0.beginRequest(of: client) }
      }
    }
  }

  func cancelRequest(of client: Client) {
    if client.request != nil { context.note("request cancelled") }
    client.request = nil
    client.queue.withdraw(.request)
  }

  func beginRequest(of client: Client) {
    if permissions.authorization == .notDetermined, prompts.visible != nil { return }
    guard hasAccess else { return finishRequest(of: client, with: .failure(LocationError.denied)) }
    client.request?.stage = .measuring
    let delay = afterTimeToFix { [weak client] in client.map($0.attemptRequest) }
    client.request?.delay = delay
  }

  /// Tries for a fix from the client's queue, since the test's handler must run outside the lock.
  func attemptRequest(of client: Client) {
    queueStep(of: client, for: .request) { [weak request = client.request] shared, client in
      let (hasSignal, handler) = shared.read { device in
        let canMeasure = request != nil && device.hasAccess && device.receiver.hasSignal
        return (canMeasure && !device.losesFix(), device.receiver.handler)
      }
      let answer = hasSignal ? handler.map { Result(catching: $0) } : nil
      shared.change(by: .app) { device in
        guard let request, request === client.request else { return }
        // The app may have left for the background since it asked.
        guard device.hasAccess else {
          return device.finishRequest(of: client, with: .failure(LocationError.denied))
        }
        if let answer { return device.answerRequest(of: client, with: answer) }
        device.measure(for: request, of: client, hasSignal: hasSignal)
      }
    }
  }

  private func answerRequest(of client: Client, with answer: Result<Location, any Error>) {
    if case .success(let location) = answer, let problem = location.problem {
      fail("handleRequestLocation returned a location that is not on Earth. \(problem)")
      return finishRequest(of: client, with: .failure(LocationError.locationUnknown))
    }
    finishRequest(of: client, with: answer.map(measure))
  }

  private func measure(for request: FixRequest, of client: Client, hasSignal: Bool) {
    let fix = hasSignal ? currentPosition().map(measure) : nil
    let isUnprovided = hasSignal && fix == nil
    if isUnprovided {
      fail(
        """
        The app asked for a location, but the test has not provided one.

        Put the device somewhere before the app asks:
          fetcher.move(to: Location(latitude: 37.3293, longitude: -121.8893))
        Or set fetcher.handleRequestLocation, or call fetcher.loseSignal() to test the failure.
        """)
    }
    let isGoodEnough = fix.map { $0.meets(client.desiredAccuracy, permissions.accuracy) } ?? false
    if isGoodEnough || isUnprovided || request.stage == .outOfTime
      || receiver.requestTimeout == .zero
    {
      return finishRequest(
        of: client, with: fix.map { .success($0) } ?? .failure(LocationError.locationUnknown))
    }
    guard request.stage == .measuring else { return }
    request.stage = .awaitingBetterFix
    request.delay = after(receiver.requestTimeout, label: "timeout of the request for a fix") {
      [weak client] device in
      client?.request?.stage = .outOfTime
      client.map(device.attemptRequest)
    }
  }

  private func finishRequest(of client: Client, with result: Result<Location, any Error>) {
    client.request = nil
    switch result {
    case .success(let fix): send(.fix(fix), to: client, for: .request)
    case .failure(let error): send(.failure(error), to: client, for: .request)
    }
  }
}

extension Location {
  /// What keeps the device from being here, if anything. A fix marked as invalid may be anywhere.
  var problem: String? {
    coordinate.isValid || horizontalAccuracy < 0 ? nil : Coordinate.advice(on: coordinate)
  }

  fileprivate func meets(_ desired: Double, _ authorization: AccuracyAuthorization) -> Bool {
    // The constants for "best" are negative, and are taken to be met within 10 m.
    horizontalAccuracy >= 0
      && (authorization == .reducedAccuracy || horizontalAccuracy <= (desired < 0 ? 10 : desired))
  }
}
