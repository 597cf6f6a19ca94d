import Foundation

/// A placemark in which each text is the name of its property.
public final class CLPlacemark: NSObject {
  public package(set) var location: CLLocation?
  public package(set) var region: CLRegion?
  public package(set) var name: String? = "name"
  public let thoroughfare: String? = "thoroughfare"
  public let subThoroughfare: String? = "subThoroughfare"
  public let locality: String? = "locality"
  public let subLocality: String? = "subLocality"
  public let administrativeArea: String? = "administrativeArea"
  public let subAdministrativeArea: String? = "subAdministrativeArea"
  public let postalCode: String? = "postalCode"
  public let country: String? = "country"
  public let isoCountryCode: String? = "isoCountryCode"
  public let inlandWater: String? = "inlandWater"
  public let ocean: String? = "ocean"
  public let areasOfInterest: [String]? = ["areasOfInterest"]
  public let timeZone: TimeZone? = TimeZone(secondsFromGMT: 3600)

  package override init() {}
}

/// The addresses whose lookups have begun without an answer, and those that were cancelled.
package let pendingLookups = AsyncStream.makeStream(of: String.self)
package let cancelledLookups = AsyncStream.makeStream(of: String.self)

/// Names its placemark after the question. "offline", "empty" and "slow" answer as they say.
///
/// It is deprecated everywhere, so that a use that would warn on the newest systems warns here.
@available(*, deprecated, message: "Use MapKit")
public final class CLGeocoder: NSObject {
  private var cancel: (() -> Void)?

  public func geocodeAddressString(
    _ addressString: String,
    completionHandler: @escaping @Sendable ([CLPlacemark]?, (any Error)?) -> Void
  ) {
    geocodeAddressString(
      addressString, in: nil, preferredLocale: nil, completionHandler: completionHandler)
  }

  public func geocodeAddressString(
    _ addressString: String, in region: CLRegion?, preferredLocale locale: Locale?,
    completionHandler: @escaping @Sendable ([CLPlacemark]?, (any Error)?) -> Void
  ) {
    if addressString == "slow" {
      cancel = {
        cancelledLookups.continuation.yield(addressString)
        completionHandler(nil, NSError(domain: "kCLErrorDomain", code: 10))
      }
      pendingLookups.continuation.yield(addressString)
      return
    }
    DispatchQueue.main.async {
      if addressString == "offline" {
        return completionHandler(nil, NSError(domain: "kCLErrorDomain", code: 2))
      }
      let placemark = CLPlacemark()
      placemark.name = "\(addressString) in \(locale?.identifier ?? "default")"
      completionHandler(addressString == "empty" ? [] : [placemark], nil)
    }
  }

  public func reverseGeocodeLocation(
    _ location: CLLocation, preferredLocale locale: Locale?,
    completionHandler: @escaping @Sendable ([CLPlacemark]?, (any Error)?) -> Void
  ) {
    geocodeAddressString(
      "\(location.coordinate.latitude) \(location.coordinate.longitude)", in: nil,
      preferredLocale: locale, completionHandler: completionHandler)
  }

  public func cancelGeocode() { cancel?() }
}
