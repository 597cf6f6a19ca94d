import Foundation

public enum CLAuthorizationStatus: Int32, Sendable {
  case notDetermined = 0
  case restricted, denied, authorizedAlways, authorizedWhenInUse
}

public enum CLAccuracyAuthorization: Int, Sendable {
  case fullAccuracy, reducedAccuracy
}

public enum CLActivityType: Int, Sendable {
  case other = 1
  case automotiveNavigation, fitness, otherNavigation, airborne
}

public enum CLRegionState: Int, Sendable {
  case unknown, inside, outside
}

/// Apple's methods are optional. These are required, so that a misspelt one does not compile.
public protocol CLLocationManagerDelegate: NSObjectProtocol {
  func locationManager(_ manager: CLLocationManager, didUpdateLocations locations: [CLLocation])
  func locationManager(_ manager: CLLocationManager, didFailWithError error: any Error)
  func locationManagerDidChangeAuthorization(_ manager: CLLocationManager)
  func locationManager(_ manager: CLLocationManager, didUpdateHeading newHeading: CLHeading)
  func locationManager(_ manager: CLLocationManager, didStartMonitoringFor region: CLRegion)
  func locationManager(
    _ manager: CLLocationManager, monitoringDidFailFor region: CLRegion?, withError error: any Error
  )
  func locationManager(_ manager: CLLocationManager, didEnterRegion region: CLRegion)
  func locationManager(_ manager: CLLocationManager, didExitRegion region: CLRegion)
  func locationManager(
    _ manager: CLLocationManager, didDetermineState state: CLRegionState, for region: CLRegion)
}

/// Records its calls, and answers a request with a fix of the desired accuracy.
public final class CLLocationManager: NSObject {
  public weak var delegate: (any CLLocationManagerDelegate)?
  public var desiredAccuracy = -1.0
  public var distanceFilter = -1.0
  public var headingFilter = 1.0
  public var activityType = CLActivityType.other
  public var allowsBackgroundLocationUpdates = false
  public var pausesLocationUpdatesAutomatically = true
  public package(set) var authorizationStatus = CLAuthorizationStatus.notDetermined
  public package(set) var accuracyAuthorization = CLAccuracyAuthorization.fullAccuracy
  public package(set) var location: CLLocation?
  public package(set) var heading: CLHeading?
  public package(set) var monitoredRegions: Set<CLRegion> = []
  public let maximumRegionMonitoringDistance = 1234.0

  private let lock = NSLock()
  private var recorded: [String] = []
  package var calls: [String] { lock.withLock { recorded } }

  public static func locationServicesEnabled() -> Bool { true }
  public static func headingAvailable() -> Bool { false }

  public func requestWhenInUseAuthorization() { record() }
  public func requestAlwaysAuthorization() { record() }
  public func startUpdatingLocation() { record() }
  public func stopUpdatingLocation() { record() }
  public func startUpdatingHeading() { record() }
  public func stopUpdatingHeading() { record() }
  public func startMonitoringSignificantLocationChanges() { record() }
  public func stopMonitoringSignificantLocationChanges() { record() }

  public func requestLocation() {
    record()
    // Only the main queue touches it from here on.
    nonisolated(unsafe) let manager = self
    DispatchQueue.main.async {
      let fix = CLLocation.sample(accuracy: manager.desiredAccuracy)
      manager.delegate?.locationManager(manager, didUpdateLocations: [fix])
    }
  }

  public func requestTemporaryFullAccuracyAuthorization(
    withPurposeKey purposeKey: String, completion: (@Sendable ((any Error)?) -> Void)? = nil
  ) {
    completion?(NSError(domain: "kCLErrorDomain", code: 18, userInfo: ["key": purposeKey]))
  }

  @available(*, deprecated)
  public func startMonitoring(for region: CLRegion) { record("start \(region.identifier)") }

  @available(*, deprecated)
  public func stopMonitoring(for region: CLRegion) { record("stop \(region.identifier)") }

  @available(*, deprecated)
  public func requestState(for region: CLRegion) { record("state of \(region.identifier)") }

  private func record(_ call: String = #function) { lock.withLock { recorded.append(call) } }
}
