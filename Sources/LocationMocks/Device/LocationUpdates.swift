import Foundation

/// Delivers continuous updates and significant changes, which share each measurement.
final class LocationUpdates {
  private static let significantDistance = 500.0
  private static let significantInterval = Duration.seconds(300)

  private let dispatcher: Dispatcher
  private let authorizer: Authorizer
  private let receiver: Receiver

  init(dispatcher: Dispatcher, authorizer: Authorizer, receiver: Receiver) {
    self.dispatcher = dispatcher
    self.authorizer = authorizer
    self.receiver = receiver
  }

  /// Starts a client's subscriptions over, because the app has gained or lost its authorization.
  func restart(for client: Client) {
    if client.updates != nil { subscribe(client, to: .updates) }
    if client.significantChanges != nil { subscribe(client, to: .significantChanges) }
  }

  /// Measures the position once, and offers the fix to every subscription that is ready for one.
  func offerPosition(at date: Date?) {
    let clients = dispatcher.clients
    let isWanted = clients.contains { isListening($0) || $0.significantChanges?.isReady == true }
    guard isWanted, receiver.position != nil else { return }
    guard !receiver.losesFix(), let fix = receiver.measurePosition(at: date) else {
      return reportNoFix(to: clients)
    }
    for client in clients {
      offerUpdate(fix, to: client)
      offerSignificantChange(fix, to: client)
    }
  }

  private func subscribe(_ client: Client, to service: CallbackQueue.Service) {
    let (subscription, permissions) = (Subscription(), authorizer.permissions)
    if service == .updates {
      client.updates = subscription
    } else {
      client.significantChanges = subscription
    }
    if permissions.authorization == .notDetermined { return }
    guard permissions.authorization.isAuthorized else {
      return dispatcher.send(.failure(LocationError.denied), to: client, for: service)
    }
    if authorizer.hasAccess, let cached = receiver.cachedFix?.limited(to: permissions.accuracy) {
      dispatcher.send(.fix(cached, isCached: true), to: client, for: service)
    }
    subscription.delay = receiver.afterTimeToFix { [weak self, weak client, weak subscription] in
      guard let self, let client else { return }
      subscription?.isReady = true
      if service == .updates {
        offerFirstUpdate(to: client)
      } else {
        reviewSignificantChange(for: client)
      }
    }
  }

  // MARK: Continuous updates

  func start(for client: Client) {
    dispatcher.context.note("updates started")
    subscribe(client, to: .updates)
  }

  func stop(for client: Client) {
    guard client.updates != nil else { return }
    dispatcher.context.note("updates stopped")
    client.updates = nil
    client.queue.withdraw(.updates)
    authorizer.updateUse()
  }

  /// Whether the client's continuous updates can take a fix at this moment.
  func isListening(_ client: Client) -> Bool {
    client.updates?.isReady == true && authorizer.hasAccess
      && (authorizer.isInForeground || client.allowsBackgroundUpdates)
  }

  /// Tells the clients that have continuous updates that there is no fix for now.
  func reportNoFix(to clients: [Client]) {
    for client in clients where isListening(client) {
      client.updates?.lastFix = nil
      dispatcher.send(.failure(LocationError.locationUnknown), to: client, for: .updates)
    }
  }

  private func offerFirstUpdate(to client: Client) {
    guard receiver.hasSignal else { return reportNoFix(to: [client]) }
    guard isListening(client), receiver.position != nil else { return }
    guard !receiver.losesFix(), let fix = receiver.measurePosition() else {
      return reportNoFix(to: [client])
    }
    offerUpdate(fix, to: client)
  }

  private func offerUpdate(_ fix: Location, to client: Client) {
    guard isListening(client), let updates = client.updates else { return }
    if let last = updates.lastFix, last.horizontalAccuracy >= 0,
      fix.horizontalAccuracy >= last.horizontalAccuracy
    {
      // No better than the last fix, so it counts only if the device has moved enough.
      if client.distanceFilter > 0, fix.distance(to: last) < client.distanceFilter { return }
      let isReduced = authorizer.permissions.accuracy == .reducedAccuracy
      if isReduced, fix.coordinate == last.coordinate { return }
    }
    updates.lastFix = fix
    dispatcher.send(.fix(fix), to: client, for: .updates)
  }

  // MARK: Significant changes

  func startSignificantChanges(for client: Client) {
    guard client.significantChanges == nil else { return }
    dispatcher.context.note("significant changes started")
    subscribe(client, to: .significantChanges)
  }

  func stopSignificantChanges(for client: Client) {
    guard client.significantChanges != nil else { return }
    dispatcher.context.note("significant changes stopped")
    client.significantChanges = nil
    client.queue.withdraw(.significantChanges)
  }

  private func offerSignificantChange(_ fix: Location, to client: Client) {
    guard let changes = client.significantChanges, changes.isReady, authorizer.hasAccess else {
      return
    }
    let now = dispatcher.context.timeline?.elapsed
    if let last = changes.lastFix {
      guard fix.distance(to: last) >= Self.significantDistance else { return }
      let due = changes.lastFixTime + Self.significantInterval
      if let now, now < due {
        guard changes.delay == nil else { return }
        changes.delay = dispatcher.after(due - now, label: "significant change") {
          [weak self, weak client] in
          if let client { self?.reviewSignificantChange(for: client) }
        }
        return
      }
    }
    (changes.lastFix, changes.lastFixTime, changes.delay) = (fix, now ?? .zero, nil)
    authorizer.passOnMonitoringEvent { [weak self, weak client] in
      guard let client, client.significantChanges != nil else { return }
      self?.dispatcher.send(.fix(fix), to: client, for: .significantChanges)
    }
  }

  /// Looks at where the device is now: at the start, or once a move is no longer too soon.
  private func reviewSignificantChange(for client: Client) {
    client.significantChanges?.delay = nil
    guard receiver.hasSignal, let fix = receiver.measurePosition() else { return }
    offerSignificantChange(fix, to: client)
  }
}
