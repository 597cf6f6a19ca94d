import LocationMocks
import Testing

/// A test on another thread must see what a test on the main thread sees.
struct OffMainThreadTests {
  private func mainBoundSpy(_ fetcher: MockLocationFetcher) async -> DelegateSpy {
    await MainActor.run { DelegateSpy(fetcher) }
  }

  @Test func noFixIsLostAfterAPrompt() async {
    let fetcher = MockLocationFetcher(authorization: .notDetermined, timeline: Timeline())
    let spy = await mainBoundSpy(fetcher)
    fetcher.promptAnswer = .allowWhileUsing
    fetcher.move(to: home)
    fetcher.requestWhenInUseAuthorization()
    fetcher.startUpdatingLocation()
    fetcher.move(to: work)
    #expect(spy.take() == ["authorizedWhenInUse", homeFix, workFix])
    #expect(spy.wasOnMain == [true, true, true])
  }

  @Test func aRequestIsAnsweredBeforeTheNextMove() async {
    let fetcher = MockLocationFetcher(timeline: Timeline())
    let spy = await mainBoundSpy(fetcher)
    fetcher.move(to: home)
    fetcher.requestLocation()
    fetcher.move(to: work)
    #expect(spy.take() == [homeFix])
    fetcher.requestLocation()
    fetcher.fail(.network)
    #expect(spy.take() == ["LocationError.network"])
  }

  @Test func aStreamKeepsItsFixesWhenAuthorizationIsRevoked() async {
    let fetcher = MockLocationFetcher(timeline: Timeline())
    let stream = fetcher.locationUpdates()
    fetcher.move(to: home)
    fetcher.move(to: work)
    #expect(fetcher.location == work)
    fetcher.authorization = .denied
    var fixes: [Location] = []
    await #expect(throws: LocationError.denied) {
      for try await fix in stream { fixes.append(fix) }
    }
    #expect(fixes == [home, work])
  }

  @Test func withoutATimelineTheAppReactsToEachPointOfARoute() async throws {
    let fetcher = MockLocationFetcher()
    let spy = await mainBoundSpy(fetcher)
    spy.react { [weak fetcher] _, _ in fetcher?.stopMoving() }
    fetcher.startUpdatingLocation()
    fetcher.follow(try Route(coordinates: [home.coordinate, work.coordinate], speed: 1))
    #expect(spy.fixes.map(\.coordinate) == [home.coordinate] && spy.wasOnMain == [true])
  }
}
