/// The part of `CLLocationManager` that an app uses, on value types.
///
/// Give the app a `SystemLocationFetcher`, and its tests a `MockLocationFetcher`. Members mean what
/// they mean in Core Location. A fetcher that was made on the main thread calls its delegate there.
public protocol LocationFetcher: AnyObject, Sendable {
  /// The object that receives the callbacks. It is held weakly.
  var locationFetcherDelegate: (any LocationFetcherDelegate)? { get set }

  /// Makes a second fetcher on the same device and passes it to `use`, at once or soon.
  ///
  /// Like a second `CLLocationManager`, it shares the authorization and the regions, and has its
  /// own delegate, settings and updates. The async methods work on a sibling, which is why they
  /// never disturb the app's own use of this fetcher.
  func makeSibling(_ use: @escaping @Sendable (any LocationFetcher) -> Void)

  // MARK: Authorization

  /// What the user lets the app do. It reads `.denied` while location services are off.
  var authorization: LocationAuthorization { get }

  /// Whether the user lets the app know the precise location.
  var accuracyAuthorization: AccuracyAuthorization { get }

  /// Whether location services are switched on for the whole device.
  var locationServicesEnabled: Bool { get }

  /// Shows the prompt if the authorization is not determined, and otherwise does nothing.
  func requestWhenInUseAuthorization()

  /// Shows the prompt if the authorization is not determined, or once to upgrade from when-in-use.
  func requestAlwaysAuthorization()

  /// Asks for precise locations for as long as the app stays in use.
  ///
  /// `completion` gets nil after any answer, and `LocationError.promptDeclined` if no prompt was
  /// shown. Read `accuracyAuthorization` for the result.
  func requestTemporaryFullAccuracyAuthorization(
    withPurposeKey purposeKey: String, completion: @escaping @Sendable ((any Error)?) -> Void)

  // MARK: Fixes

  /// The accuracy to aim for: metres, or a constant of `LocationAccuracy`.
  var desiredAccuracy: Double { get set }

  /// How many metres the device must move before the next update. Negative means every update.
  var distanceFilter: Double { get set }

  /// What the user is doing, which helps the system to position them.
  var activityType: LocationActivity { get set }

  /// Whether continuous updates go on while the app is in the background.
  ///
  /// Core Location ends an app that sets this without `location` among its `UIBackgroundModes`.
  var allowsBackgroundLocationUpdates: Bool { get set }

  /// Whether the system may pause updates while the device is still.
  var pausesLocationUpdatesAutomatically: Bool { get set }

  /// The latest fix, or nil if none has come.
  var location: Location? { get }

  /// Asks for one fix or one error. Starting or stopping updates cancels the request.
  func requestLocation()

  /// Starts continuous updates. The first may be an old fix from the cache.
  func startUpdatingLocation()

  /// Stops continuous updates, and cancels a request for one fix.
  func stopUpdatingLocation()

  /// Starts updates for moves of about 500 m, whatever the accuracy and the filter.
  func startMonitoringSignificantLocationChanges()

  /// Stops the updates for significant changes.
  func stopMonitoringSignificantLocationChanges()

  // MARK: Headings

  /// Whether the device has a compass.
  var headingAvailable: Bool { get }

  /// How many degrees the device must turn before the next update. Negative means every update.
  var headingFilter: Double { get set }

  /// The latest heading, or nil if none has come.
  var heading: Heading? { get }

  /// Starts heading updates.
  func startUpdatingHeading()

  /// Stops heading updates.
  func stopUpdatingHeading()

  // MARK: Regions

  /// The regions that the app monitors, through any of its fetchers.
  ///
  /// On a device this may lag behind `startMonitoring(for:)` and `stopMonitoring(for:)`.
  var monitoredRegions: Set<CircularRegion> { get }

  /// The largest radius that can be monitored, in metres.
  var maximumRegionMonitoringDistance: Double { get }

  /// Starts to monitor a region. An app can have 20, and being inside at the start is no entry.
  func startMonitoring(for region: CircularRegion)

  /// Stops monitoring the region that has this region's identifier.
  func stopMonitoring(for region: CircularRegion)

  /// Asks whether the device is inside a region. The delegate gets the answer.
  func requestState(for region: CircularRegion)
}
