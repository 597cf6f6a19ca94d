import Foundation

/// An error with Core Location's domain and one of its codes.
///
/// The system's fetcher and geocoder report this type as the mocks do, so `catch
/// LocationError.denied` works with both. Two errors are equal when their codes are.
public struct LocationError: Error, Hashable, Sendable {
  /// The raw value of the `CLError.Code`.
  public let code: Int

  private let source: Incidental<(any Error)?>

  /// Creates an error with the raw value of any `CLError.Code`.
  public init(code: Int) {
    self.code = code
    source = Incidental(nil)
  }

  private init(systemError: NSError) {
    code = systemError.code
    source = Incidental(systemError)
  }

  /// No fix can be had right now. Continuous updates keep trying.
  public static let locationUnknown: LocationError = LocationError(code: 0)
  /// The app may not use the location.
  public static let denied: LocationError = LocationError(code: 1)
  /// The network is down, or the geocoder's rate limit was passed.
  public static let network: LocationError = LocationError(code: 2)
  /// The heading cannot be measured.
  public static let headingFailure: LocationError = LocationError(code: 3)
  /// The app may not monitor regions.
  public static let regionMonitoringDenied: LocationError = LocationError(code: 4)
  /// The region is too large, or there are too many.
  public static let regionMonitoringFailure: LocationError = LocationError(code: 5)
  /// The geocoder found nothing.
  public static let geocodeFoundNoResult: LocationError = LocationError(code: 8)
  /// The geocoder found only a part of what was asked for.
  public static let geocodeFoundPartialResult: LocationError = LocationError(code: 9)
  /// The lookup was cancelled.
  public static let geocodeCanceled: LocationError = LocationError(code: 10)
  /// The system chose not to show the prompt.
  public static let promptDeclined: LocationError = LocationError(code: 18)

  /// Matches any error of Core Location's domain with the pattern's code, in a `catch` or `case`.
  public static func ~= (pattern: LocationError, error: any Error) -> Bool {
    converting(error) as? LocationError == pattern
  }

  /// Turns an error of Core Location's domain into a `LocationError`, and leaves others alone.
  static func converting(_ error: any Error) -> any Error {
    if error is LocationError { return error }
    let bridged = error as NSError
    return bridged.domain == errorDomain ? LocationError(systemError: bridged) : error
  }
}

extension LocationError: CustomNSError {
  /// The value of `kCLErrorDomain`.
  public static var errorDomain: String { "kCLErrorDomain" }

  /// The same number as `code`.
  public var errorCode: Int { code }

  /// The user info of the system's error, if this was made from one.
  public var errorUserInfo: [String: Any] { source.value.map { ($0 as NSError).userInfo } ?? [:] }
}

extension LocationError: CustomStringConvertible {
  private static let names: [LocationError: String] = [
    .locationUnknown: "locationUnknown", .denied: "denied", .network: "network",
    .headingFailure: "headingFailure", .regionMonitoringDenied: "regionMonitoringDenied",
    .regionMonitoringFailure: "regionMonitoringFailure",
    .geocodeFoundNoResult: "geocodeFoundNoResult",
    .geocodeFoundPartialResult: "geocodeFoundPartialResult", .geocodeCanceled: "geocodeCanceled",
    .promptDeclined: "promptDeclined",
  ]

  /// The error as it is written in code, such as "LocationError.denied".
  public var description: String {
    Self.names[self].map { "LocationError.\($0)" } ?? "LocationError(code: \(code))"
  }
}
