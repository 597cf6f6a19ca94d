import Foundation

// What happens to the device, and how that reaches each service.
extension Device {
  /// Moves the device in one jump, ending any route.
  func jump(to location: Location) {
    playback = nil
    (receiver.position, receiver.isOnRoute) = (location, false)
    offerCurrentFix()
    updateGeofences(travellingFrom: nil)
  }

  func setSignal(_ hasSignal: Bool) {
    guard hasSignal != receiver.hasSignal else { return }
    receiver.hasSignal = hasSignal
    context.note(hasSignal ? "signal regained" : "signal lost")
    guard hasSignal else { return reportNoFix(to: clients) }
    offerCurrentFix()
    updateGeofences(travellingFrom: nil)
  }

  /// Measures the position once, and offers the fix to every service that is ready for one.
  func offerCurrentFix(at date: Date? = nil) {
    guard receiver.hasSignal else { return }
    for client in clients where client.request?.stage == .awaitingBetterFix {
      attemptRequest(of: client)
    }
    let isWanted = clients.contains { isListening($0) || $0.significantChanges?.isReady == true }
    guard isWanted, let position = currentPosition(at: date) else { return }
    guard !losesFix() else { return reportNoFix(to: clients) }
    let fix = measure(position)
    for client in clients {
      offerUpdate(fix, to: client)
      offerSignificantChange(fix, to: client)
    }
  }

  /// Tells the clients that have continuous updates that there is no fix for now.
  func reportNoFix(to clients: [Client]) {
    for client in clients where isListening(client) {
      client.updates?.lastFix = nil
      send(.failure(LocationError.locationUnknown), to: client, for: .updates)
    }
  }

  /// Fails whatever is running. Returns false if nothing is.
  func failServices(with error: any Error) -> Bool {
    let running = clients.filter {
      $0.request != nil || $0.isUpdatingHeading || ($0.updates ?? $0.significantChanges) != nil
    }
    for client in running {
      client.request = nil
      send(.failure(error), to: client)
    }
    return !running.isEmpty
  }

  /// Starts a client's services over, because the app has just gained or lost its authorization.
  func restartServices(of client: Client) {
    if client.request != nil { beginRequest(of: client) }
    if client.updates != nil { beginSubscription(.updates, \.updates, of: client) }
    if client.significantChanges != nil {
      beginSubscription(.significantChanges, \.significantChanges, of: client)
    }
  }

  func currentPosition(at date: Date? = nil) -> Location? {
    var position = receiver.position
    if receiver.isOnRoute { position?.timestamp = date ?? now }
    return position
  }

  func measure(_ location: Location) -> Location {
    receiver.cachedFix = nil
    return receiver.measure(location, at: now).limited(to: permissions.accuracy)
  }

  /// Lets exploration decide whether the signal drops out for this one fix.
  func losesFix() -> Bool {
    receiver.lossProbability > 0
      && context.happens(probability: receiver.lossProbability, "loss of the location signal")
  }

  /// Records that the app has asked for a fix or for updates, even if those are under way.
  func countRequest(of client: Client) {
    requestCount += 1
    outcome.requests.append(client.desiredAccuracy)
  }

  /// Records a request for a fix, or a start of updates, that the device acts on.
  func noteRequest(_ text: String, of client: Client) {
    context.note(text)
    requestedAccuracies.append(client.desiredAccuracy)
  }

  /// Runs `body` after the time to a fix and any hold: at once if there is neither.
  func afterTimeToFix(_ body: @escaping (Device) -> Void) -> Delay? {
    let time = context.pick(receiver.timeToFix, for: "time to a location fix")
    let (fix, hold) = (Delay(body), receiver.hold)
    func passHold(_ device: Device, _ fix: Delay) {
      fix.isHeld =
        hold?.keeps { [weak shared = device.shared, weak fix] in
          shared?.change(by: .test) { device in
            fix?.isHeld = false
            fix?.body(device)
          }
        } ?? false
      if !fix.isHeld { fix.body(device) }
    }
    guard time > .zero else {
      passHold(self, fix)
      return fix.isHeld ? fix : nil
    }
    fix.earlier = after(time, label: "first fix") { [weak fix] device in
      if let fix { passHold(device, fix) }
    }
    return fix
  }
}
