// The signatures of MapKit that the adapter uses, from Apple's documentation. Its answers are those
// of the stand-in for CLGeocoder.

import CoreLocation
import Foundation

// swift-format-ignore: AlwaysUseLowerCamelCase
public let MKErrorDomain = "MKErrorDomain"

public struct MKError {
  public enum Code: UInt {
    case unknown = 1
    case serverFailure, loadingThrottled, placemarkNotFound
  }
}

/// Sendable because nothing changes it.
public final class MKMapItem: @unchecked Sendable {
  @available(*, deprecated) public var placemark: CLPlacemark { stored }
  private let stored: CLPlacemark

  init(_ placemark: CLPlacemark) { stored = placemark }
}

public typealias Handler = @MainActor @Sendable ([MKMapItem]?, (any Error)?) -> Void

private func pass(to handler: @escaping Handler) -> @Sendable ([CLPlacemark]?, (any Error)?) -> Void
{
  { placemarks, error in
    let items = (placemarks ?? []).map(MKMapItem.init)
    let code: MKError.Code? =
      error != nil ? .serverFailure : items.isEmpty ? .placemarkNotFound : nil
    Task {
      await handler(
        code == nil ? items : nil,
        code.map { NSError(domain: MKErrorDomain, code: Int($0.rawValue)) })
    }
  }
}

public final class MKGeocodingRequest {
  public var preferredLocale: Locale?
  private let address: String
  private var stop = {}

  public init?(addressString: String) {
    guard !addressString.isEmpty else { return nil }
    address = addressString
  }

  @available(*, deprecated)
  public func getMapItems(completionHandler: @escaping Handler) {
    let geocoder = CLGeocoder()
    stop = geocoder.cancelGeocode
    geocoder.geocodeAddressString(
      address, in: nil, preferredLocale: preferredLocale,
      completionHandler: pass(to: completionHandler))
  }

  public func cancel() { stop() }
}

public final class MKReverseGeocodingRequest {
  public var preferredLocale: Locale?
  private let location: CLLocation
  private var stop = {}

  public init?(location: CLLocation) { self.location = location }

  @available(*, deprecated)
  public func getMapItems(completionHandler: @escaping Handler) {
    let geocoder = CLGeocoder()
    stop = geocoder.cancelGeocode
    geocoder.reverseGeocodeLocation(
      location, preferredLocale: preferredLocale, completionHandler: pass(to: completionHandler))
  }

  public func cancel() { stop() }
}
