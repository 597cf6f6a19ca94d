import CoreLocation
import Foundation
import LocationSeams
import Testing

struct SystemGeocoderTests {
  @Test(arguments: [false, true]) func lookupsPassOnTheQuestionAndTheLocale(usesMapKit: Bool)
    async throws
  {
    #expect(
      try await SystemGeocoder(locale: nil, usesMapKit: usesMapKit).placemarks(for: "Rome").map(
        \.name) == ["Rome in default"])
    let geocoder = SystemGeocoder(locale: Locale(identifier: "it_IT"), usesMapKit: usesMapKit)
    let places = try await geocoder.placemarks(at: Coordinate(latitude: 1, longitude: 2))
    #expect(places.map(\.name) == ["1.0 2.0 in it_IT"])
  }

  @Test(arguments: [("offline", LocationError.network), ("empty", .geocodeFoundNoResult)])
  func errorsAreLocationErrors(address: String, error: LocationError) async {
    for usesMapKit in [false, true] {
      await #expect(throws: error) {
        try await SystemGeocoder(locale: nil, usesMapKit: usesMapKit).placemarks(for: address)
      }
    }
  }

  @Test func cancellingTheTaskCancelsItsLookupAlone() async throws {
    let geocoder = SystemGeocoder()
    let task = Task { try await geocoder.placemarks(for: "slow") }
    #expect(await pendingLookups.stream.first { _ in true } == "slow")
    #expect(try await geocoder.placemarks(for: "Rome").count == 1)

    task.cancel()
    await #expect(throws: LocationError.geocodeCanceled) { try await task.value }
    cancelledLookups.continuation.finish()
    #expect(await cancelledLookups.stream.first { _ in true } == "slow")
  }
}
