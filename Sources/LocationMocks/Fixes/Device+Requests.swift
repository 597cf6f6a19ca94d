// One-shot requests.
extension Device {
  func requestFix(for client: Client) {
    guard client.request == nil, client.updates == nil else { return }
    context.note("fix requested")
    requestedAccuracies.append(client.desiredAccuracy)
    let request = FixRequest()
    client.request = request
    guard permissions.authorization == .notDetermined else { return beginRequest(of: client) }
    // The app may be about to ask for authorization, in the same breath.
    client.queue.add(for: .request) { [weak shared, weak client, weak request] in
      shared?.change(.later) { device in
        if let client, request?.stage == .awaitingAuthorization { device.beginRequest(of: client) }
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
    let wait = afterTimeToFix(for: client) { [weak client] in client.map($0.attemptRequest) }
    client.request?.wait = wait
  }

  /// Tries for a fix from the client's queue, since the test's handler must run outside the lock.
  func attemptRequest(of client: Client) {
    client.queue.add(for: .request) { [weak shared, weak client, weak request = client.request] in
      guard let shared, let client else { return }
      let (hasSignal, handler) = shared.access { device in
        let canMeasure = request != nil && device.hasAccess && device.receiver.hasSignal
        return (canMeasure && !device.losesFix(), device.receiver.handler)
      }
      let answer = hasSignal ? handler.map { Result(catching: $0) } : nil
      shared.change(.later) { device in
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
    request.wait = wait(receiver.requestTimeout, label: "timeout of the request for a fix") {
      [weak client] device in
      client?.request?.stage = .outOfTime
      client.map(device.attemptRequest)
    }
  }

  private func finishRequest(of client: Client, with result: Result<Location, any Error>) {
    client.request = nil
    switch result {
    case .success(let fix): send(fix, to: client, for: .request)
    case .failure(let error): send(error, to: client, for: .request)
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
