import Foundation
import LocationMocks
import Testing

#if MAIN_ACTOR
  @MainActor
#endif
@Suite struct LocationTests {
  @Test func currentLocation() async throws {
    let fetcher = MockLocationFetcher(authorization: .authorizedWhenInUse)
    fetcher.handleRequestLocation = { Location(latitude: 37.3293, longitude: -121.8893) }
    let location = try await fetcher.currentLocation()
    #expect(
      location.coordinate.distance(to: Coordinate(latitude: 37.3293, longitude: -121.8893)) == 0)
  }

  @Test func followingARoute() throws {
    final class Tracker: LocationFetcherDelegate {
      var latitudes: [Double] = []

      func locationFetcher(_ fetcher: any LocationFetcher, didUpdateLocations locations: [Location])
      {
        latitudes += locations.map(\.coordinate.latitude)
      }
    }
    let gpx = """
      <gpx><wpt lat="1" lon="0"><time>2025-01-01T00:00:00Z</time></wpt>
      <wpt lat="1.001" lon="0"><time>2025-01-01T00:01:00Z</time></wpt></gpx>
      """
    let route = try Route(gpx: Data(gpx.utf8))
    let (timeline, tracker) = (Timeline(), Tracker())
    let fetcher = MockLocationFetcher(authorization: .authorizedWhenInUse, timeline: timeline)
    fetcher.locationFetcherDelegate = tracker
    fetcher.startUpdatingLocation()
    fetcher.follow(route)
    timeline.advance(by: .seconds(60))
    fetcher.move(to: Location(latitude: 2, longitude: 0))
    timeline.advance(by: .seconds(1))
    #expect(tracker.latitudes == [1, 1.001, 2])
    #expect(route.locations.count == 2 && route.distance.rounded() == 111)
  }

  @Test func geocoding() async throws {
    let geocoder = MockGeocoder()
    let coordinate = Coordinate(latitude: 37.3316, longitude: -122.0300)
    geocoder.stub("Infinite Loop 1, Cupertino", Placemark(coordinate: coordinate))
    #expect(try await geocoder.placemarks(for: "Infinite Loop 1, Cupertino").count == 1)
    #expect(try await geocoder.placemarks(at: coordinate).count == 1)
  }
}
