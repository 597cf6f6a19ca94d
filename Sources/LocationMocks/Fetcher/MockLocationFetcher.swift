/// A model of Core Location on a device that the test controls.
///
/// What the app asks for is answered later, never inside its call: when the timeline next moves,
/// or without a timeline on the main queue. What the test does to the device, such as `move(to:)`,
/// reaches the delegate before that call returns.
///
/// If the fetcher was made on the main thread, or its delegate was set there, every callback comes
/// on the main thread, and a test on another thread waits for it. Otherwise callbacks come on the
/// thread that drives the mock, so set a `@MainActor` delegate from the main actor.
///
/// Without a timeline, the main queue answers while a test on another thread goes on. To look at a
/// request or a prompt before it is answered, such a test needs a timeline.
public final class MockLocationFetcher: LocationFetcher {
  let device: SharedDevice
  private let client: Client

  /// Makes a fetcher on a device of its own, whose position the test has yet to give.
  ///
  /// Pass `.notDetermined` to test the prompts. Delays are virtual with a timeline, and real
  /// without one.
  public convenience init(
    authorization: LocationAuthorization = .authorizedWhenInUse, timeline: Timeline? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let context = MockContext(
      "MockLocationFetcher", kind: .location, timeline: timeline,
      at: CallSite(fileID, filePath, line))
    self.init(on: SharedDevice(context: context, authorization: authorization), isSibling: false)
  }

  private init(on device: SharedDevice, isSibling: Bool) {
    self.device = device
    client = Client(context: device.context, isSibling: isSibling)
    // The first callback waits for a delegate: here there is no run loop to hold it back.
    device.change(by: .app) { device in
      client.fetcher = self
      device.clients.append(client)
    }
  }

  deinit { device.change(by: .app) { [client] in $0.remove(client) } }

  /// The object that receives the callbacks. It is held weakly.
  ///
  /// The first delegate is told the authorization once, although it has not changed.
  public var locationFetcherDelegate: (any LocationFetcherDelegate)? {
    get { device.read { _ in client.delegate } }
    set {
      if MainThread.isCurrent { client.queue.bindToMainThread() }
      device.change(by: .request) { $0.setDelegate(newValue, of: client) }
    }
  }

  /// Passes `use` a second fetcher on this device, at once. It calls back on the main thread.
  public func makeSibling(_ use: @escaping @Sendable (any LocationFetcher) -> Void) {
    use(MockLocationFetcher(on: device, isSibling: true))
  }

  /// Shows the prompt if the real one would appear. The user gives `promptAnswer`.
  public func requestWhenInUseAuthorization() {
    device.change(by: .request) { $0.request(.whenInUse, for: client) }
  }

  /// Shows the first prompt or the upgrade, if the real one would appear.
  public func requestAlwaysAuthorization() {
    device.change(by: .request) { $0.request(.always, for: client) }
  }

  /// Shows the prompt if accuracy is reduced, and otherwise ends with `promptDeclined`.
  public func requestTemporaryFullAccuracyAuthorization(
    withPurposeKey purposeKey: String, completion: @escaping @Sendable ((any Error)?) -> Void
  ) {
    device.change(by: .request) {
      $0.requestFullAccuracy(purposeKey: purposeKey, for: client, completion: completion)
    }
  }

  /// The accuracy that the app wants. It starts as `LocationAccuracy.best`.
  public var desiredAccuracy: Double {
    get { device.read { _ in client.desiredAccuracy } }
    set { device.change(by: .app) { _ in client.desiredAccuracy = newValue } }
  }

  /// The least move, in metres, that gives an update, unless the accuracy has improved.
  public var distanceFilter: Double {
    get { device.read { _ in client.distanceFilter } }
    set { device.change(by: .app) { _ in client.distanceFilter = newValue } }
  }

  /// What the app says the user is doing. It changes nothing in the mock.
  public var activityType: LocationActivity {
    get { device.read { _ in client.activityType } }
    set { device.change(by: .app) { _ in client.activityType = newValue } }
  }

  /// Whether continuous updates go on after `enterBackground()`.
  public var allowsBackgroundLocationUpdates: Bool {
    get { device.read { _ in client.allowsBackgroundUpdates } }
    set { device.change(by: .app) { _ in client.allowsBackgroundUpdates = newValue } }
  }

  /// Whether the app lets updates pause. The mock never pauses them.
  public var pausesLocationUpdatesAutomatically: Bool {
    get { device.read { _ in client.pausesAutomatically } }
    set { device.change(by: .app) { _ in client.pausesAutomatically = newValue } }
  }

  /// The fix that was delivered last, or else the cached one. It is nil without authorization.
  ///
  /// Off the main thread and without a timeline, call `deliverCallbacks()` before reading it.
  public var location: Location? {
    device.read { device in
      guard device.permissions.authorization.isAuthorized else { return nil }
      return (device.receiver.deliveredFix ?? device.receiver.cachedFix)?.limited(
        to: device.permissions.accuracy)
    }
  }

  /// Answers with one fix or error. It does nothing while a request or updates are under way.
  public func requestLocation() {
    device.change(by: .request) { $0.requestFix(for: client) }
  }

  /// Starts updates, which wait for authorization if that is not determined.
  public func startUpdatingLocation() {
    device.change(by: .request) { $0.startUpdates(client) }
  }

  /// Stops updates and any request. Fixes that are still on their way are dropped.
  public func stopUpdatingLocation() {
    device.change(by: .app) { $0.stopUpdates(client) }
  }

  /// Starts updates for moves of 500 m. On a timeline they are at least five minutes apart.
  public func startMonitoringSignificantLocationChanges() {
    device.change(by: .request) { $0.startSignificantChanges(client) }
  }

  /// Stops the updates for significant changes.
  public func stopMonitoringSignificantLocationChanges() {
    device.change(by: .app) { $0.stopSignificantChanges(client) }
  }

  /// The least turn, in degrees, that gives an update. It starts at 1.
  public var headingFilter: Double {
    get { device.read { _ in client.headingFilter } }
    set { device.change(by: .app) { _ in client.headingFilter = newValue } }
  }

  /// The heading that was delivered last.
  public var heading: Heading? { device.read { $0.deliveredHeading } }

  /// Starts heading updates, if `headingAvailable` is true.
  public func startUpdatingHeading() {
    device.change(by: .request) { $0.startHeading(client) }
  }

  /// Stops heading updates.
  public func stopUpdatingHeading() {
    device.change(by: .app) { $0.stopHeading(client) }
  }

  /// The regions that are being monitored.
  public var monitoredRegions: Set<CircularRegion> {
    device.read { Set($0.geofences.map(\.region)) }
  }

  /// Starts to monitor a region. The 21st fails, as does one that is too large.
  ///
  /// Being inside already is no entry. If the device has no position yet, its first one can be.
  public func startMonitoring(for region: CircularRegion) {
    device.change(by: .request) { $0.startMonitoring(region, for: client) }
  }

  /// Stops monitoring the region that has this region's identifier.
  public func stopMonitoring(for region: CircularRegion) {
    device.change(by: .app) { $0.stopMonitoring(region) }
  }

  /// Tells the delegate whether the device is in a region, or that this is unknown.
  public func requestState(for region: CircularRegion) {
    device.change(by: .request) { $0.requestState(of: region, for: client) }
  }
}
