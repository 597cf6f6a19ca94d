/// Answers `requestLocation()` with one fix or one error.
final class FixRequests {
  /// The test's closure, which answers in place of the device's position.
  var handler: (@Sendable () throws -> Location)?
  /// How long a request waits for a signal, or for the accuracy that it wants.
  var timeout = Duration.zero

  private let dispatcher: Dispatcher
  private let authorizer: Authorizer
  private let receiver: Receiver

  init(dispatcher: Dispatcher, authorizer: Authorizer, receiver: Receiver) {
    self.dispatcher = dispatcher
    self.authorizer = authorizer
    self.receiver = receiver
  }

  func start(for client: Client) {
    dispatcher.context.note("fix requested")
    client.request = FixRequest()
    guard authorizer.permissions.authorization == .notDetermined else { return begin(for: client) }
    // The app may be about to ask for authorization, in the same turn of its run loop.
    queueStep(of: client) { [self] request, client in
      dispatcher.change(by: .app) {
        if request === client.request, request.stage == .awaitingAuthorization {
          begin(for: client)
        }
      }
    }
  }

  func cancel(for client: Client) {
    if client.request != nil { dispatcher.context.note("request cancelled") }
    client.request = nil
    client.queue.withdraw(.request)
  }

  /// Begins to measure, or begins again because the authorization has changed.
  func begin(for client: Client) {
    guard let request = client.request else { return }
    if authorizer.permissions.authorization == .notDetermined, authorizer.visiblePrompt != nil {
      return
    }
    guard authorizer.hasAccess else { return finish(client, with: .failure(LocationError.denied)) }
    request.stage = .measuring
    request.delay = receiver.afterTimeToFix { [weak self, weak client] in
      if let client { self?.attempt(for: client) }
    }
  }

  /// Tries again for the requests that wait for a better fix, since there is a new position.
  func retry() {
    for client in dispatcher.clients where client.request?.stage == .awaitingBetterFix {
      attempt(for: client)
    }
  }

  /// Queues a step that runs outside the lock, in turn with the client's callbacks.
  private func queueStep(of client: Client, _ step: @escaping (FixRequest, Client) -> Void) {
    client.queue.add(for: .request) { [weak request = client.request, weak client] in
      if let request, let client { step(request, client) }
    }
  }

  /// Tries for a fix from the client's queue, since the test's handler must run outside the lock.
  private func attempt(for client: Client) {
    queueStep(of: client) { [self] request, client in
      let (hasSignal, handler) = dispatcher.read {
        (authorizer.hasAccess && receiver.hasSignal && !receiver.losesFix(), self.handler)
      }
      let answer = hasSignal ? handler.map { Result(catching: $0) } : nil
      dispatcher.change(by: .app) {
        guard request === client.request else { return }
        // The app may have left for the background since it asked.
        guard authorizer.hasAccess else {
          return finish(client, with: .failure(LocationError.denied))
        }
        if let answer { return pass(answer, to: client) }
        measure(for: request, of: client, hasSignal: hasSignal)
      }
    }
  }

  private func pass(_ answer: Result<Location, any Error>, to client: Client) {
    if case .success(let location) = answer, let problem = location.problem {
      dispatcher.fail("handleRequestLocation returned a location that is not on Earth. \(problem)")
      return finish(client, with: .failure(LocationError.locationUnknown))
    }
    finish(client, with: answer.map(receiver.measure))
  }

  private func measure(for request: FixRequest, of client: Client, hasSignal: Bool) {
    let fix = hasSignal ? receiver.measurePosition() : nil
    let isUnprovided = hasSignal && fix == nil
    if isUnprovided {
      dispatcher.fail(
        """
        The app asked for a location, but the test has not provided one.

        Put the device somewhere before the app asks:
          fetcher.move(to: Location(latitude: 37.3293, longitude: -121.8893))
        Or set fetcher.handleRequestLocation, or call fetcher.loseSignal() to test the failure.
        """)
    }
    let isGoodEnough = fix.map { meets(client.desiredAccuracy, $0) } ?? false
    if isGoodEnough || isUnprovided || request.stage == .outOfTime || timeout == .zero {
      return finish(
        client, with: fix.map { .success($0) } ?? .failure(LocationError.locationUnknown))
    }
    guard request.stage == .measuring else { return }
    request.stage = .awaitingBetterFix
    request.delay = dispatcher.after(timeout, label: "timeout of the request for a fix") {
      [weak self, weak client] in
      client?.request?.stage = .outOfTime
      if let client { self?.attempt(for: client) }
    }
  }

  private func meets(_ desiredAccuracy: Double, _ fix: Location) -> Bool {
    // The constants for "best" are negative, and are taken to be met within 10 m.
    fix.horizontalAccuracy >= 0
      && (authorizer.permissions.accuracy == .reducedAccuracy
        || fix.horizontalAccuracy <= (desiredAccuracy < 0 ? 10 : desiredAccuracy))
  }

  private func finish(_ client: Client, with result: Result<Location, any Error>) {
    client.request = nil
    switch result {
    case .success(let fix): dispatcher.send(.fix(fix), to: client, for: .request)
    case .failure(let error): dispatcher.send(.failure(error), to: client, for: .request)
    }
  }
}
