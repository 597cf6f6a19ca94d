import LocationMocks
import Testing

/// A geocoder of the app's own, as one over MapKit would be, gets the completion forms for free.
struct GeocoderTests {
  private struct OwnGeocoder: Geocoder {
    func placemarks(for address: String) async throws -> [Placemark] { throw LocationError.network }

    func placemarks(at coordinate: Coordinate) async throws -> [Placemark] {
      [Placemark(coordinate: coordinate)]
    }
  }

  @Test func resultsAndErrorsReachTheCompletion() async throws {
    let found = await withCheckedContinuation { continuation in
      OwnGeocoder().placemarks(at: home.coordinate) { continuation.resume(returning: $0) }
    }
    #expect(try found.get() == [Placemark(coordinate: home.coordinate)])
    let failed = await withCheckedContinuation { continuation in
      OwnGeocoder().placemarks(for: "Home") { continuation.resume(returning: $0) }
    }
    #expect(throws: LocationError.network) { try failed.get() }
  }

  @MainActor @Test func aCancelledRequestSaysSoEvenIfTheGeocoderGoesOn() async {
    let result = await withCheckedContinuation { continuation in
      OwnGeocoder().placemarks(at: home.coordinate) { continuation.resume(returning: $0) }.cancel()
    }
    #expect(throws: LocationError.geocodeCanceled) { try result.get() }
  }
}
