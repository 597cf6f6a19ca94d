#if canImport(CoreLocation)
  import CoreLocation
  import Foundation

  /// Passes a manager's callbacks on to the delegate of its fetcher, on the same thread.
  final class DelegateForwarder: NSObject, CLLocationManagerDelegate {
    weak var fetcher: SystemLocationFetcher?

    private func forward(_ call: (any LocationFetcherDelegate, SystemLocationFetcher) -> Void) {
      if let fetcher, let delegate = fetcher.locationFetcherDelegate { call(delegate, fetcher) }
    }

    func locationManager(_ manager: CLLocationManager, didUpdateLocations locations: [CLLocation]) {
      forward { $0.locationFetcher($1, didUpdateLocations: locations.map { Location($0) }) }
    }

    func locationManager(_ manager: CLLocationManager, didFailWithError error: any Error) {
      forward { $0.locationFetcher($1, didFailWithError: LocationError.converting(error)) }
    }

    func locationManagerDidChangeAuthorization(_ manager: CLLocationManager) {
      forward { $0.locationFetcherDidChangeAuthorization($1) }
    }

    #if !os(tvOS) && !os(visionOS)
      func locationManager(_ manager: CLLocationManager, didUpdateHeading newHeading: CLHeading) {
        forward { $0.locationFetcher($1, didUpdateHeading: Heading(newHeading)) }
      }
    #endif

    #if !os(tvOS) && !os(visionOS) && !os(watchOS)
      func locationManager(_ manager: CLLocationManager, didStartMonitoringFor region: CLRegion) {
        guard let region = CircularRegion(ifCircular: region) else { return }
        forward { $0.locationFetcher($1, didStartMonitoringFor: region) }
      }

      func locationManager(
        _ manager: CLLocationManager, monitoringDidFailFor region: CLRegion?,
        withError error: any Error
      ) {
        let (region, error) = (CircularRegion(ifCircular: region), LocationError.converting(error))
        forward { $0.locationFetcher($1, monitoringDidFailFor: region, withError: error) }
      }

      func locationManager(_ manager: CLLocationManager, didEnterRegion region: CLRegion) {
        guard let region = CircularRegion(ifCircular: region) else { return }
        forward { $0.locationFetcher($1, didEnterRegion: region) }
      }

      func locationManager(_ manager: CLLocationManager, didExitRegion region: CLRegion) {
        guard let region = CircularRegion(ifCircular: region) else { return }
        forward { $0.locationFetcher($1, didExitRegion: region) }
      }

      func locationManager(
        _ manager: CLLocationManager, didDetermineState state: CLRegionState, for region: CLRegion
      ) {
        guard let region = CircularRegion(ifCircular: region) else { return }
        let state = RegionState(rawValue: state.rawValue) ?? .unknown
        forward { $0.locationFetcher($1, didDetermineState: state, for: region) }
      }
    #endif
  }
#endif
