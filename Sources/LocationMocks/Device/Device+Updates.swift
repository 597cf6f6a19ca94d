// Continuous updates and significant changes.
extension Device {
  private static let significantDistance = 500.0
  private static let significantInterval = Duration.seconds(300)

  func startUpdates(_ client: Client) {
    countRequest(of: client)
    cancelRequest(of: client)
    guard client.updates == nil else { return }
    noteRequest("updates started", of: client)
    beginSubscription(.updates, \.updates, of: client)
  }

  func stopUpdates(_ client: Client) {
    stopAwaiting(client)
    cancelRequest(of: client)
    guard client.updates != nil else { return }
    context.note("updates stopped")
    client.updates = nil
    client.queue.withdraw(.updates)
    updateUse()
  }

  func startSignificantChanges(_ client: Client) {
    countRequest(of: client)
    guard client.significantChanges == nil else { return }
    context.note("significant changes started")
    beginSubscription(.significantChanges, \.significantChanges, of: client)
  }

  func stopSignificantChanges(_ client: Client) {
    guard client.significantChanges != nil else { return }
    context.note("significant changes stopped")
    client.significantChanges = nil
    client.queue.withdraw(.significantChanges)
  }

  func beginSubscription(
    _ service: CallbackQueue.Service, _ slot: ReferenceWritableKeyPath<Client, Subscription?>,
    of client: Client
  ) {
    let subscription = Subscription()
    client[keyPath: slot] = subscription
    if permissions.authorization == .notDetermined { return }
    guard permissions.authorization.isAuthorized else {
      return send(.failure(LocationError.denied), to: client, for: service)
    }
    if hasAccess, let cached = receiver.cachedFix {
      send(.fix(cached.limited(to: permissions.accuracy), isCached: true), to: client, for: service)
    }
    subscription.delay = afterTimeToFix { [weak client] device in
      guard let client else { return }
      client[keyPath: slot]?.isReady = true
      if service == .updates {
        device.offerFirstUpdate(to: client)
      } else {
        device.reviewSignificantChange(for: client)
      }
    }
  }

  private func offerFirstUpdate(to client: Client) {
    guard receiver.hasSignal else { return reportNoFix(to: [client]) }
    guard isListening(client), let position = currentPosition() else { return }
    if losesFix() { reportNoFix(to: [client]) } else { offerUpdate(measure(position), to: client) }
  }

  /// Whether the client's continuous updates can take a fix at this moment.
  func isListening(_ client: Client) -> Bool {
    client.updates?.isReady == true && hasAccess
      && (isInForeground || client.allowsBackgroundUpdates)
  }

  func offerUpdate(_ fix: Location, to client: Client) {
    guard isListening(client), let updates = client.updates else { return }
    if let last = updates.lastFix, last.horizontalAccuracy >= 0,
      fix.horizontalAccuracy >= last.horizontalAccuracy
    {
      // No better than the last fix, so it counts only if the device has moved enough.
      if client.distanceFilter > 0, fix.distance(to: last) < client.distanceFilter { return }
      if permissions.accuracy == .reducedAccuracy, fix.coordinate == last.coordinate { return }
    }
    updates.lastFix = fix
    send(.fix(fix), to: client, for: .updates)
  }

  func offerSignificantChange(_ fix: Location, to client: Client) {
    guard let changes = client.significantChanges, changes.isReady, hasAccess else { return }
    if let last = changes.lastFix {
      guard fix.distance(to: last) >= Self.significantDistance else { return }
      let due = changes.lastFixTime + Self.significantInterval
      if let now = context.timeline?.elapsed, now < due {
        if changes.delay == nil {
          changes.delay = after(due - now, label: "significant change") { [weak client] device in
            client.map(device.reviewSignificantChange)
          }
        }
        return
      }
    }
    (changes.lastFix, changes.lastFixTime) = (fix, context.timeline?.elapsed ?? .zero)
    changes.delay = nil
    passOnMonitoringEvent { [weak client] device in
      guard let client, client.significantChanges != nil else { return }
      device.send(.fix(fix), to: client, for: .significantChanges)
    }
  }

  /// Looks at where the device is now: at the start, or once a move is no longer too soon.
  private func reviewSignificantChange(for client: Client) {
    client.significantChanges?.delay = nil
    guard receiver.hasSignal, let position = currentPosition() else { return }
    offerSignificantChange(measure(position), to: client)
  }
}
