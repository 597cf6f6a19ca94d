/// Turns addresses into places, and coordinates into addresses.
///
/// Give the app a `SystemGeocoder`, and its tests a `MockGeocoder`. To put another service behind
/// this, such as MapKit's requests, write the two async methods; the others have defaults.
///
/// A lookup that finds nothing throws `LocationError.geocodeFoundNoResult`. One that is cancelled
/// throws `LocationError.geocodeCanceled`.
public protocol Geocoder: Sendable {
  /// Receives the result of a lookup, exactly once, on the main thread.
  typealias Completion = @MainActor @Sendable (Result<[Placemark], any Error>) -> Void

  /// Returns the places that match an address, the best first.
  func placemarks(for address: String) async throws -> [Placemark]

  /// Returns the places at a coordinate, the best first.
  func placemarks(at coordinate: Coordinate) async throws -> [Placemark]

  /// Looks up an address, and calls `completion` later on the main thread.
  @discardableResult
  func placemarks(for address: String, completion: @escaping Completion) -> GeocodingRequest

  /// Looks up a coordinate, and calls `completion` later on the main thread.
  @discardableResult
  func placemarks(at coordinate: Coordinate, completion: @escaping Completion) -> GeocodingRequest
}

extension Geocoder {
  /// Runs the async lookup of an address in a task.
  @discardableResult
  public func placemarks(for address: String, completion: @escaping Completion) -> GeocodingRequest
  {
    GeocodingRequest(running: { try await placemarks(for: address) }, completion: completion)
  }

  /// Runs the async lookup of a coordinate in a task.
  @discardableResult
  public func placemarks(
    at coordinate: Coordinate, completion: @escaping Completion
  ) -> GeocodingRequest {
    GeocodingRequest(running: { try await placemarks(at: coordinate) }, completion: completion)
  }
}
