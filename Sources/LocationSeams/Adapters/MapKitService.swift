#if compiler(>=6.2) && canImport(CoreLocation) && canImport(MapKit)
  import CoreLocation
  import Foundation
  import MapKit

  @available(iOS 26, macOS 26, tvOS 26, watchOS 26, visionOS 26, *)
  struct MapKitService: GeocodingService {
    /// Only an item's placemark, which is deprecated, has the street, the postal code and the rest apart.
    @available(*, deprecated)
    @MainActor
    func start(
      _ query: GeocodingQuery, locale: Locale?,
      completion: @escaping @Sendable ([Placemark], (any Error)?) -> Void
    ) -> () -> Void {
      let handler: @MainActor @Sendable ([MKMapItem]?, (any Error)?) -> Void = { items, error in
        completion(
          (items ?? []).map { Placemark($0.placemark) }, error.map(Self.asCoreLocationWould))
      }
      switch query {
      case .address(let address):
        guard let request = MKGeocodingRequest(addressString: address) else { break }
        request.preferredLocale = locale
        request.getMapItems(completionHandler: handler)
        return { request.cancel() }
      case .coordinate(let coordinate):
        guard
          let request = MKReverseGeocodingRequest(
            location: Location(coordinate: coordinate).clLocation)
        else { break }
        request.preferredLocale = locale
        request.getMapItems(completionHandler: handler)
        return { request.cancel() }
      }
      // There is no request for an empty address or an invalid coordinate.
      completion([], nil)
      return {}
    }

    private static func asCoreLocationWould(_ error: any Error) -> any Error {
      let bridged = error as NSError
      guard bridged.domain == MKErrorDomain || bridged.domain == NSURLErrorDomain else {
        return error
      }
      let isUnknownPlace =
        bridged.domain == MKErrorDomain
        && bridged.code == Int(MKError.Code.placemarkNotFound.rawValue)
      return isUnknownPlace ? LocationError.geocodeFoundNoResult : .network
    }
  }
#endif
