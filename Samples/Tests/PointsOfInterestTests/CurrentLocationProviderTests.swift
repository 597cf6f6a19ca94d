import PointsOfInterest
import Testing
import Understudy

struct CurrentLocationProviderTests {
  @Test func asksForAHundredMetres() async throws {
    let fetcher = MockLocationFetcher()
    fetcher.handleRequestLocation = { Location(latitude: 37.3293, longitude: -121.8893) }
    let provider = CurrentLocationProvider(fetcher: fetcher, poster: MockNotificationCenter())

    let coordinate = try await provider.currentCoordinate()

    #expect(coordinate == Coordinate(latitude: 37.3293, longitude: -121.8893))
    #expect(fetcher.requestedAccuracies == [100])
  }

  @Test func postsWhenAuthorizationChanges() async {
    let timeline = Timeline()
    let fetcher = MockLocationFetcher(authorization: .authorizedWhenInUse, timeline: timeline)
    let center = MockNotificationCenter()
    let provider = CurrentLocationProvider(fetcher: fetcher, poster: center)
    await timeline.settle()

    await expectNotification(
      CurrentLocationProvider.authorizationChanged, on: center, from: provider, payload: .denied
    ) {
      fetcher.authorization = .denied
      await timeline.settle()
    }
  }
}
