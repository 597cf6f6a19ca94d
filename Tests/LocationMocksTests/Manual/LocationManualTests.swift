import Foundation
import LocationMocks
import Testing

import struct LocationMocks.Route

/// The examples of the article on location.
struct LocationManualTests {
  private let store = Coordinate(latitude: 37.3293, longitude: -121.8893)

  @Test func aFix() async throws {
    let fetcher = MockLocationFetcher()
    fetcher.move(to: Location(latitude: 37.3293, longitude: -121.8893))

    let location = try await fetcher.currentLocation()

    #expect(location.coordinate.latitude == 37.3293)
  }

  @MainActor final class MapModel: @preconcurrency LocationFetcherDelegate {
    private(set) var here: Location?

    init(fetcher: any LocationFetcher) {
      fetcher.locationFetcherDelegate = self
      fetcher.startUpdatingLocation()
    }

    func locationFetcher(_: any LocationFetcher, didUpdateLocations locations: [Location]) {
      here = locations.last
    }
  }

  @MainActor @Test func aDelegate() {
    let fetcher = MockLocationFetcher()
    let model = MapModel(fetcher: fetcher)
    fetcher.move(to: store)
    #expect(model.here?.coordinate == store)
  }

  @Test func aLoadingState() async throws {
    let fetcher = MockLocationFetcher()
    let hold = fetcher.hold()
    let fix = Task { try await fetcher.currentLocation() }

    try await fetcher.nextRequest()
    #expect(fetcher.isRequestingLocation)

    fetcher.move(to: store)
    hold.release()
    #expect(try await fix.value.coordinate == store)
  }

  @Test func aPrompt() {
    let timeline = Timeline()
    let fetcher = MockLocationFetcher(authorization: .notDetermined, timeline: timeline)
    fetcher.promptAnswer = .allowOnce

    fetcher.requestWhenInUseAuthorization()
    timeline.advance(by: .zero)
    #expect(fetcher.authorization == .authorizedWhenInUse)
    #expect(fetcher.prompts == [.whenInUse])

    fetcher.enterBackground()
    #expect(fetcher.authorization == .notDetermined)
  }

  @Test func aStaleFix() {
    let timeline = Timeline()
    let fetcher = MockLocationFetcher(timeline: timeline)
    fetcher.cache(Location(latitude: 48.1, longitude: 11.6), age: .seconds(3600))
    fetcher.move(to: store)
    fetcher.delayFirstFix(by: .seconds(2))

    fetcher.startUpdatingLocation()
    timeline.advance(by: .seconds(1))
    #expect(fetcher.location?.timestamp == timeline.now - 3601)

    timeline.advance(by: .seconds(1))
    #expect(fetcher.location?.coordinate == store)
  }

  @Test func aRoute() throws {
    let rig = Rig()
    let (timeline, fetcher) = (rig.timeline, rig.fetcher)
    let start = store.destination(distance: 500, bearing: 180)
    let end = store.destination(distance: 500, bearing: 0)
    fetcher.startMonitoring(for: CircularRegion(center: store, radius: 100, identifier: "store"))

    fetcher.follow(try Route(coordinates: [start, end], speed: 10), every: .seconds(1))
    timeline.advance(by: .seconds(45))

    #expect(rig.spy.take() == ["monitoring store", "enter store", "inside store"])
  }

  @Test func aLookup() async throws {
    let geocoder = MockGeocoder()
    let campus = Coordinate(latitude: 37.3316, longitude: -122.0300)
    geocoder.stub("Infinite Loop 1, Cupertino", Placemark(coordinate: campus, name: "Campus"))
    geocoder.stub("Atlantis")
    geocoder.stub("Rome").fail(LocationError.network)

    #expect(try await geocoder.placemarks(for: "infinite loop 1,cupertino").first?.name == "Campus")
    #expect(try await geocoder.placemarks(at: campus).first?.name == "Campus")
  }

  @Test func exploring() async {
    await Timeline.explore(runs: 20) { timeline in
      let fetcher = MockLocationFetcher(timeline: timeline)
      fetcher.move(to: store)
      fetcher.delayFirstFix(by: .seconds(1) ... .seconds(30))
      fetcher.mayLoseSignal(probability: 0.2)

      _ = try await timeline.run {
        try? await fetcher.currentLocation(timeout: .seconds(10), clock: timeline.clock)
      }

      #expect(timeline.elapsed <= .seconds(10))
      fetcher.expectUpdatesStopped()
    }
  }
}
