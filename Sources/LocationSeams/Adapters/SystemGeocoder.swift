#if canImport(CoreLocation)
  import CoreLocation
  import Foundation

  /// The `Geocoder` for the app, over MapKit's requests or, before the systems numbered 26, `CLGeocoder`.
  ///
  /// Several lookups can run at once.
  public struct SystemGeocoder: Geocoder {
    private let locale: Locale?
    private let service: any GeocodingService

    /// Creates a geocoder that answers in the given locale, or else in the user's.
    public init(locale: Locale? = nil) {
      self.init(locale: locale, usesMapKit: true)
    }

    package init(locale: Locale?, usesMapKit: Bool) {
      self.locale = locale
      #if compiler(>=6.2) && canImport(MapKit)
        if #available(iOS 26, macOS 26, tvOS 26, watchOS 26, visionOS 26, *), usesMapKit {
          service = MapKitService()
          return
        }
      #endif
      service = CoreLocationService()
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

  /// Stands between us and what is deprecated. Deprecated code may use that without a
  /// warning, and a call through a protocol does not see that the method behind it is deprecated.
  protocol GeocodingService: Sendable {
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
