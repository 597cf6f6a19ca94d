import Foundation
import LocationSeams

/// Measures a run until the runner reaches the finish, and names the place where it ended.
@MainActor
public final class RunTracker {
  public enum Phase: Equatable, Sendable {
    case idle, awaitingPermission, permissionDenied, needsPreciseLocation, running
    case finished(place: String?)
  }

  public private(set) var phase: Phase = .idle
  public private(set) var track: [Location] = []

  /// The metres run so far.
  public var distance: Double {
    zip(track, track.dropFirst()).reduce(0) { $0 + $1.0.distance(to: $1.1) }
  }

  private let fetcher: any LocationFetcher
  private let geocoder: any Geocoder
  private let finish: CircularRegion
  private let now: () -> Date

  public init(
    finish: Coordinate, fetcher: any LocationFetcher, geocoder: any Geocoder,
    now: @escaping () -> Date = Date.init
  ) {
    self.finish = CircularRegion(center: finish, radius: 50, identifier: "finish")
    self.fetcher = fetcher
    self.geocoder = geocoder
    self.now = now
    fetcher.activityType = .fitness
    fetcher.desiredAccuracy = LocationAccuracy.nearestTenMeters
    fetcher.allowsBackgroundLocationUpdates = true
    fetcher.locationFetcherDelegate = self
  }

  public func start() {
    phase = .awaitingPermission
    fetcher.requestWhenInUseAuthorization()
    followAuthorization()
  }

  private func followAuthorization() {
    if case .finished = phase { return }
    guard phase != .idle, fetcher.authorization != .notDetermined else { return }
    if !fetcher.authorization.isAuthorized {
      stop(.permissionDenied)
    } else if fetcher.accuracyAuthorization == .reducedAccuracy {
      stop(.needsPreciseLocation)
      fetcher.requestTemporaryFullAccuracyAuthorization(withPurposeKey: "Run") { _ in }
    } else if phase != .running {
      phase = .running
      fetcher.startUpdatingLocation()
      fetcher.startMonitoring(for: finish)
    }
  }

  private func stop(_ phase: Phase) {
    self.phase = phase
    fetcher.stopUpdatingLocation()
    fetcher.stopMonitoring(for: finish)
  }
}

// The fetcher is made on the main thread, so its callbacks come there.
extension RunTracker: @preconcurrency LocationFetcherDelegate {
  public func locationFetcherDidChangeAuthorization(_ fetcher: any LocationFetcher) {
    followAuthorization()
  }

  public func locationFetcher(
    _ fetcher: any LocationFetcher, didUpdateLocations locations: [Location]
  ) {
    track += locations.filter {
      (0...20).contains($0.horizontalAccuracy) && now().timeIntervalSince($0.timestamp) < 10
    }
  }

  public func locationFetcher(_ fetcher: any LocationFetcher, didEnterRegion region: CircularRegion)
  {
    stop(.finished(place: nil))
    geocoder.placemarks(at: track.last?.coordinate ?? region.center) { [weak self] result in
      self?.phase = .finished(place: try? result.get().first?.name)
    }
  }
}
