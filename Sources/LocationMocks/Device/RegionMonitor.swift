/// Tells the app when the device enters or leaves a region.
final class RegionMonitor {
  private static let regionLimit = 20

  var largestRadius = 100_000.0
  private(set) var geofences: [Geofence] = []

  private let dispatcher: Dispatcher
  private let authorizer: Authorizer
  private let receiver: Receiver

  init(dispatcher: Dispatcher, authorizer: Authorizer, receiver: Receiver) {
    self.dispatcher = dispatcher
    self.authorizer = authorizer
    self.receiver = receiver
  }

  /// Where the device is, if regions can be monitored at this moment.
  private var trackedCoordinate: Coordinate? {
    let permissions = authorizer.permissions
    guard permissions.authorization.isAuthorized, permissions.accuracy == .fullAccuracy,
      receiver.hasSignal, let position = receiver.position, position.horizontalAccuracy >= 0
    else { return nil }
    return position.coordinate
  }

  func start(_ region: CircularRegion, for client: Client) {
    if let error = refusal(of: region) {
      return dispatcher.send(.monitoringFailed(region, error), to: client)
    }
    dispatcher.context.note("monitoring \(region.name)")
    // A device that is nowhere yet is outside, so that a test's first move can enter the region.
    var geofence = Geofence(region, state: receiver.position == nil ? .outside : .unknown)
    if let trackedCoordinate { _ = geofence.move(to: trackedCoordinate, along: nil) }
    geofences.removeAll { $0.region.identifier == region.identifier }
    geofences.append(geofence)
    dispatcher.send(.monitoringStarted(region), to: client)
  }

  func stop(_ region: CircularRegion) {
    guard let index = geofences.firstIndex(where: { $0.region.identifier == region.identifier })
    else { return }
    dispatcher.context.note("stopped monitoring \(region.name)")
    geofences.remove(at: index)
  }

  func requestState(of region: CircularRegion, for client: Client) {
    let state = trackedCoordinate.map { region.contains($0) ? RegionState.inside : .outside }
    dispatcher.send(.state(state ?? .unknown, of: region), to: client)
  }

  /// Reports the boundaries crossed on the way to the present position: from `start`, or in a jump.
  func update(travellingFrom start: Coordinate? = nil) {
    // Whatever makes tracking possible again calls this with a jump, so no leg starts unseen.
    guard !geofences.isEmpty, let end = trackedCoordinate else { return }
    let leg = start.map { Geofence.Leg(from: $0, to: end) }
    var crossings: [Geofence.Crossing] = []
    for index in geofences.indices {
      crossings += geofences[index].move(to: end, along: leg)
    }
    for crossing in crossings.sorted(by: { $0.distance < $1.distance }) {
      let region = crossing.region
      guard crossing.isEntry ? region.notifyOnEntry : region.notifyOnExit else { continue }
      authorizer.passOnMonitoringEvent { [weak self] in self?.report(crossing) }
    }
  }

  private func refusal(of region: CircularRegion) -> LocationError? {
    let authorization = authorizer.permissions.authorization
    if authorization == .denied || authorization == .restricted { return .regionMonitoringDenied }
    let others = geofences.filter { $0.region.identifier != region.identifier }
    let fits = region.center.isValid && region.radius > 0 && region.radius <= largestRadius
    return fits && others.count < Self.regionLimit ? nil : .regionMonitoringFailure
  }

  private func report(_ crossing: Geofence.Crossing) {
    // Regions belong to the app, so all of its fetchers hear of them.
    for client in dispatcher.clients {
      let call = DelegateCall.crossing(crossing.region, isEntry: crossing.isEntry)
      dispatcher.send(call, to: client, isNoted: client === dispatcher.clients.first)
    }
  }
}
