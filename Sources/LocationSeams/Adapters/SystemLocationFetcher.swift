#if canImport(CoreLocation)
  import CoreLocation
  import Foundation

  /// The `LocationFetcher` for the app, over a `CLLocationManager`.
  ///
  /// Make it on the main thread: callbacks come on the run loop of the thread that made the
  /// manager. Where the platform lacks a service, its settings read as their defaults and its
  /// methods do nothing, unless they say otherwise.
  // Unchecked because `lock` guards the delegate, and all other state is the manager's.
  public final class SystemLocationFetcher: LocationFetcher, @unchecked Sendable {
    /// The wrapped manager, for what `LocationFetcher` does not cover. Leave its delegate alone.
    public let manager: CLLocationManager

    private let forwarder = DelegateForwarder()
    private let lock = NSLock()
    private weak var delegate: (any LocationFetcherDelegate)?

    /// Wraps a manager and becomes its delegate.
    public init(manager: CLLocationManager = CLLocationManager()) {
      self.manager = manager
      forwarder.fetcher = self
      manager.delegate = forwarder
    }

    /// The object that receives the callbacks. It is held weakly.
    public var locationFetcherDelegate: (any LocationFetcherDelegate)? {
      get { lock.withLock { delegate } }
      set { lock.withLock { delegate = newValue } }
    }

    /// Makes a fetcher over a new manager, on the main thread, which is sure to have a run loop.
    public func makeSibling(_ use: @escaping @Sendable (any LocationFetcher) -> Void) {
      if Thread.isMainThread { return use(SystemLocationFetcher()) }
      DispatchQueue.main.async { use(SystemLocationFetcher()) }
    }

    /// The manager's `authorizationStatus`.
    public var authorization: LocationAuthorization {
      LocationAuthorization(manager.authorizationStatus)
    }

    /// Whether the user lets the app know the precise location.
    public var accuracyAuthorization: AccuracyAuthorization {
      manager.accuracyAuthorization == .fullAccuracy ? .fullAccuracy : .reducedAccuracy
    }

    /// Whether location services are on. This can block, so avoid it on the main thread.
    public var locationServicesEnabled: Bool { CLLocationManager.locationServicesEnabled() }

    /// Shows the prompt if the authorization is not determined.
    public func requestWhenInUseAuthorization() { manager.requestWhenInUseAuthorization() }

    /// Asks for precise locations for as long as the app stays in use.
    public func requestTemporaryFullAccuracyAuthorization(
      withPurposeKey purposeKey: String, completion: @escaping @Sendable ((any Error)?) -> Void
    ) {
      manager.requestTemporaryFullAccuracyAuthorization(withPurposeKey: purposeKey) { error in
        completion(error.map(LocationError.converting))
      }
    }

    /// The accuracy to aim for: metres, or a constant of `LocationAccuracy`.
    public var desiredAccuracy: Double {
      get { manager.desiredAccuracy }
      set { manager.desiredAccuracy = newValue }
    }

    /// How many metres the device must move before the next update.
    public var distanceFilter: Double {
      get { manager.distanceFilter }
      set { manager.distanceFilter = newValue }
    }

    /// The latest fix, or nil if none has come.
    public var location: Location? { manager.location.map { Location($0) } }

    /// Asks for one fix or one error.
    public func requestLocation() { manager.requestLocation() }

    /// Starts continuous updates. On tvOS, which has none, it asks for one fix.
    public func startUpdatingLocation() {
      #if os(tvOS)
        manager.requestLocation()
      #else
        manager.startUpdatingLocation()
      #endif
    }

    /// Stops continuous updates, and cancels a request for one fix.
    public func stopUpdatingLocation() { manager.stopUpdatingLocation() }
  }
#endif
