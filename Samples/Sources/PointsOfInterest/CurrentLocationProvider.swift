import Foundation
import LocationSeams
import NotificationSeams

/// Finds where the user is, and tells the rest of the app whether it may.
public final class CurrentLocationProvider: LocationFetcherDelegate, Sendable {
  public static let authorizationChanged: NotificationKey<LocationAuthorization> =
    NotificationKey("location.authorizationChanged")

  private let fetcher: any LocationFetcher
  private let poster: any NotificationPoster

  public init(
    fetcher: any LocationFetcher, poster: any NotificationPoster = NotificationCenter.default
  ) {
    self.fetcher = fetcher
    self.poster = poster
    fetcher.desiredAccuracy = LocationAccuracy.hundredMeters
    fetcher.locationFetcherDelegate = self
  }

  public func currentCoordinate() async throws -> Coordinate {
    try await fetcher.currentLocation().coordinate
  }

  public func locationFetcherDidChangeAuthorization(_ fetcher: any LocationFetcher) {
    poster.post(Self.authorizationChanged, fetcher.authorization, from: self)
  }
}
