#if canImport(CoreLocation)
  import CoreLocation
  import Foundation

  // The services that some of Apple's platforms lack.
  extension SystemLocationFetcher {
    /// Asks for "always". On tvOS and visionOS, which lack that, it asks for "when in use".
    public func requestAlwaysAuthorization() {
      #if !os(tvOS) && !os(visionOS)
        manager.requestAlwaysAuthorization()
      #else
        manager.requestWhenInUseAuthorization()
      #endif
    }

    /// What the user is doing. Not on tvOS or visionOS.
    public var activityType: LocationActivity {
      get {
        #if !os(tvOS) && !os(visionOS)
          LocationActivity(rawValue: manager.activityType.rawValue) ?? .other
        #else
          .other
        #endif
      }
      set {
        #if !os(tvOS) && !os(visionOS)
          manager.activityType = CLActivityType(rawValue: newValue.rawValue) ?? .other
        #endif
      }
    }

    /// Whether updates go on in the background. Not on tvOS or visionOS.
    ///
    /// Core Location ends an app that sets this without `location` among its `UIBackgroundModes`.
    public var allowsBackgroundLocationUpdates: Bool {
      get {
        #if !os(tvOS) && !os(visionOS)
          manager.allowsBackgroundLocationUpdates
        #else
          false
        #endif
      }
      set {
        #if !os(tvOS) && !os(visionOS)
          manager.allowsBackgroundLocationUpdates = newValue
        #endif
      }
    }

    /// Whether the system may pause updates. Only on iOS and macOS.
    public var pausesLocationUpdatesAutomatically: Bool {
      get {
        #if !os(tvOS) && !os(visionOS) && !os(watchOS)
          manager.pausesLocationUpdatesAutomatically
        #else
          false
        #endif
      }
      set {
        #if !os(tvOS) && !os(visionOS) && !os(watchOS)
          manager.pausesLocationUpdatesAutomatically = newValue
        #endif
      }
    }

    /// Starts updates for significant changes. Only on iOS and macOS.
    public func startMonitoringSignificantLocationChanges() {
      #if !os(tvOS) && !os(visionOS) && !os(watchOS)
        manager.startMonitoringSignificantLocationChanges()
      #endif
    }

    /// Stops the updates for significant changes.
    public func stopMonitoringSignificantLocationChanges() {
      #if !os(tvOS) && !os(visionOS) && !os(watchOS)
        manager.stopMonitoringSignificantLocationChanges()
      #endif
    }

    /// Whether the device has a compass. It is false on tvOS and visionOS.
    public var headingAvailable: Bool {
      #if !os(tvOS) && !os(visionOS)
        CLLocationManager.headingAvailable()
      #else
        false
      #endif
    }

    /// How many degrees the device must turn before the next update.
    public var headingFilter: Double {
      get {
        #if !os(tvOS) && !os(visionOS)
          manager.headingFilter
        #else
          1
        #endif
      }
      set {
        #if !os(tvOS) && !os(visionOS)
          manager.headingFilter = newValue
        #endif
      }
    }

    /// The latest heading, or nil if none has come.
    public var heading: Heading? {
      #if !os(tvOS) && !os(visionOS)
        manager.heading.map { Heading($0) }
      #else
        nil
      #endif
    }

    /// Starts heading updates.
    public func startUpdatingHeading() {
      #if !os(tvOS) && !os(visionOS)
        manager.startUpdatingHeading()
      #endif
    }

    /// Stops heading updates. Core Location cannot do that on macOS.
    public func stopUpdatingHeading() {
      #if !os(tvOS) && !os(visionOS) && !os(macOS)
        manager.stopUpdatingHeading()
      #endif
    }

    /// The circular regions that the app monitors. The system may list a change only later.
    public var monitoredRegions: Set<CircularRegion> {
      #if !os(tvOS) && !os(visionOS) && !os(watchOS)
        Set(manager.monitoredRegions.compactMap { CircularRegion(ifCircular: $0) })
      #else
        []
      #endif
    }

    /// The largest radius that can be monitored, or -1 if none can.
    public var maximumRegionMonitoringDistance: Double {
      #if !os(tvOS) && !os(visionOS) && !os(watchOS)
        manager.maximumRegionMonitoringDistance
      #else
        -1
      #endif
    }

    /// Starts to monitor a region. Other than on iOS and macOS, the delegate gets a failure.
    public func startMonitoring(for region: CircularRegion) {
      #if !os(tvOS) && !os(visionOS) && !os(watchOS)
        regionMonitor.startMonitoring(for: region.clRegion)
      #else
        DispatchQueue.main.async {
          self.locationFetcherDelegate?.locationFetcher(
            self, monitoringDidFailFor: region, withError: LocationError.regionMonitoringFailure)
        }
      #endif
    }

    /// Stops monitoring the region that has this region's identifier.
    public func stopMonitoring(for region: CircularRegion) {
      #if !os(tvOS) && !os(visionOS) && !os(watchOS)
        regionMonitor.stopMonitoring(for: region.clRegion)
      #endif
    }

    /// Asks for the state of a region. Other than on iOS and macOS, it is unknown.
    public func requestState(for region: CircularRegion) {
      #if !os(tvOS) && !os(visionOS) && !os(watchOS)
        regionMonitor.requestState(for: region.clRegion)
      #else
        DispatchQueue.main.async {
          self.locationFetcherDelegate?.locationFetcher(
            self, didDetermineState: .unknown, for: region)
        }
      #endif
    }
  }

  #if !os(tvOS) && !os(visionOS) && !os(watchOS)
    /// Methods that the newest systems deprecate. A call through a protocol gives no warning.
    private protocol RegionMonitor {
      func startMonitoring(for region: CLRegion)
      func stopMonitoring(for region: CLRegion)
      func requestState(for region: CLRegion)
    }

    extension CLLocationManager: RegionMonitor {}

    extension SystemLocationFetcher {
      private var regionMonitor: any RegionMonitor { manager }
    }
  #endif
#endif
