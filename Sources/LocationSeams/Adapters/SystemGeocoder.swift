#if canImport(CoreLocation)
  import CoreLocation
  import Foundation

  /// The `Geocoder` for the app, over `CLGeocoder`.
  ///
  /// Each lookup has a `CLGeocoder` of its own, so several can run at once.
  public struct SystemGeocoder: Geocoder {
    private let locale: Locale?
    private let service: any GeocodingService = CoreLocationService()

    /// Creates a geocoder that answers in the given locale, or else in the user's.
    public init(locale: Locale? = nil) {
      self.locale = locale
    }

    /// Returns the places that match an address, the best first.
    public func placemarks(for address: String) async throws -> [Placemark] {
      try await lookUp(.address(address))
    }

    /// Returns the places at a coordinate, the best first.
    public func placemarks(at coordinate: Coordinate) async throws -> [Placemark] {
      try await lookUp(.coordinate(coordinate))
    }

    @MainActor
    private func lookUp(_ query: GeocodingQuery) async throws -> [Placemark] {
      if Task.isCancelled { throw LocationError.geocodeCanceled }
      let (answers, stream) = AsyncThrowingStream.makeStream(of: [Placemark].self)
      let cancel = service.start(query, locale: locale) { placemarks, error in
        if let error { return stream.finish(throwing: LocationError.converting(error)) }
        if placemarks.isEmpty { return stream.finish(throwing: LocationError.geocodeFoundNoResult) }
        stream.finish(with: placemarks)
      }
      for try await placemarks in answers { return placemarks }
      cancel()
      throw LocationError.geocodeCanceled
    }
  }

  /// Stands between us and `CLGeocoder`, which is deprecated. Deprecated code may use it without a
  /// warning, and a call through a protocol does not see that the method behind it is deprecated.
  private protocol GeocodingService: Sendable {
    /// Starts a lookup, and returns what cancels it.
    @MainActor
    func start(
      _ query: GeocodingQuery, locale: Locale?,
      completion: @escaping @Sendable ([Placemark], (any Error)?) -> Void
    ) -> () -> Void
  }

  private struct CoreLocationService: GeocodingService {
    @available(*, deprecated)
    @MainActor
    func start(
      _ query: GeocodingQuery, locale: Locale?,
      completion: @escaping @Sendable ([Placemark], (any Error)?) -> Void
    ) -> () -> Void {
      let geocoder = CLGeocoder()
      let handler: @Sendable ([CLPlacemark]?, (any Error)?) -> Void = { placemarks, error in
        completion((placemarks ?? []).map { Placemark($0) }, error)
      }
      switch query {
      case .address(let address):
        #if os(visionOS)
          geocoder.geocodeAddressString(address, completionHandler: handler)
        #else
          geocoder.geocodeAddressString(
            address, in: nil, preferredLocale: locale, completionHandler: handler)
        #endif
      case .coordinate(let coordinate):
        geocoder.reverseGeocodeLocation(
          Location(coordinate: coordinate).clLocation, preferredLocale: locale,
          completionHandler: handler)
      }
      return { geocoder.cancelGeocode() }
    }
  }
#endif
