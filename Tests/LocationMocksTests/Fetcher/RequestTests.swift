import Foundation
import LocationMocks
import TestSupport
import Testing

struct RequestTests {
  @Test func theHandlerAnswersAfterTheCallWithTheTimelinesTime() {
    let rig = Rig()
    rig.fetcher.handleRequestLocation = { home }
    rig.timeline.advance(by: .seconds(5))
    rig.fetcher.requestLocation()
    #expect(rig.spy.fixes.isEmpty)
    #expect(rig.fetcher.location == nil)

    #expect(rig.events() == [homeFix])
    #expect(rig.fetcher.location == home)
    #expect(rig.fetcher.location?.timestamp == rig.timeline.now)
  }

  @Test func anErrorFromTheHandlerReachesTheDelegate() {
    let rig = Rig()
    rig.fetcher.handleRequestLocation = { throw LocationError.network }
    rig.fetcher.requestLocation()
    #expect(rig.events() == ["LocationError.network"])
  }

  @Test func theFixComesAfterTheDelayFromWhereTheDeviceIsThen() {
    let rig = Rig()
    rig.fetcher.delayFirstFix(by: .seconds(2) ... .seconds(9))
    rig.fetcher.move(to: home)
    rig.fetcher.requestLocation()
    #expect(rig.events(after: 1.999).isEmpty)
    rig.fetcher.move(to: work)
    #expect(rig.fetcher.isRequestingLocation)
    #expect(rig.events(after: 0.001) == [workFix])
    #expect(!rig.fetcher.isRequestingLocation)
    #expect(
      rig.timeline.transcript.description
        == "0 s  location  fix requested\n2 s  location  \(workFix)")
  }

  @Test func withoutATimelineTheDelayIsReal() async throws {
    let fetcher = MockLocationFetcher()
    fetcher.move(to: home)
    fetcher.delayFirstFix(by: .milliseconds(20))
    let time = try await ContinuousClock().measure { _ = try await fetcher.currentLocation() }
    #expect(time >= .milliseconds(19))
  }

  @Test func onlyOneRequestIsOutstanding() {
    let rig = Rig()
    rig.fetcher.move(to: home)
    rig.fetcher.desiredAccuracy = LocationAccuracy.hundredMeters
    rig.fetcher.requestLocation()
    rig.fetcher.requestLocation()
    #expect(rig.events() == [homeFix])
    #expect(rig.fetcher.requestedAccuracies == [100])
  }

  @Test(arguments: [0, 2])
  func stoppingCancelsTheRequest(delay: Int) {
    let rig = Rig()
    rig.fetcher.move(to: home)
    rig.fetcher.delayFirstFix(by: .seconds(delay))
    rig.fetcher.requestLocation()
    rig.fetcher.stopUpdatingLocation()
    #expect(rig.events().isEmpty)
    rig.timeline.expectNothingScheduled()
  }

  @Test func updatesCancelARequestAndRuleOutAnother() {
    let rig = Rig()
    rig.fetcher.move(to: home)
    rig.fetcher.handleRequestLocation = { work }
    rig.fetcher.requestLocation()
    rig.fetcher.startUpdatingLocation()
    rig.fetcher.requestLocation()
    #expect(rig.events() == [homeFix])
  }

  @Test func withoutSignalItFailsWithLocationUnknown() {
    let rig = Rig()
    rig.fetcher.handleRequestLocation = { home }
    rig.fetcher.loseSignal()
    rig.fetcher.requestLocation()
    #expect(rig.events() == ["LocationError.locationUnknown"])

    rig.fetcher.timeOutRequests(after: .seconds(10))
    rig.fetcher.requestLocation()
    #expect(rig.events(after: 9).isEmpty)
    #expect(rig.events(after: 1) == ["LocationError.locationUnknown"])

    rig.fetcher.requestLocation()
    rig.events(after: 9)
    rig.fetcher.regainSignal()
    #expect(rig.events(after: 60) == [homeFix])
  }

  @Test func aWorseFixComesOnlyAfterTheTimeout() {
    let rig = Rig()
    rig.fetcher.timeOutRequests(after: .seconds(10))
    rig.fetcher.desiredAccuracy = 50
    rig.fetcher.move(to: Location(latitude: 1, longitude: 2, horizontalAccuracy: 900))
    rig.fetcher.requestLocation()
    #expect(rig.events(after: 5).isEmpty)
    rig.fetcher.move(to: Location(latitude: 1, longitude: 2, horizontalAccuracy: 51))
    #expect(rig.events(after: 4).isEmpty)
    #expect(rig.events(after: 1) == ["fix 1.0, 2.0 ±51 m"])

    rig.fetcher.requestLocation()
    rig.fetcher.move(to: Location(latitude: 1, longitude: 2, horizontalAccuracy: 50))
    #expect(rig.spy.take() == ["fix 1.0, 2.0 ±50 m"])
    rig.timeline.expectNothingScheduled()
  }

  @Test func anInjectedErrorEndsTheRequest() {
    let rig = Rig()
    rig.fetcher.delayFirstFix(by: .seconds(1))
    rig.fetcher.requestLocation()
    rig.fetcher.fail(.network)
    #expect(rig.events(after: 5) == ["LocationError.network"])
  }

  @Test func aRequestThatNothingAnswersFailsTheTestAndTheRequest() async {
    let line = #line + 2
    let caught = await failures {
      let fetcher = MockLocationFetcher()
      await #expect(throws: LocationError.locationUnknown) { try await fetcher.currentLocation() }
    }
    #expect(caught.map(\.line) == [line])
    #expect(
      caught.map(\.message) == [
        """
        The app asked for a location, but the test has not provided one.

        Put the device somewhere before the app asks:
          fetcher.move(to: Location(latitude: 37.3293, longitude: -121.8893))
        Or set fetcher.handleRequestLocation, or call fetcher.loseSignal() to test the failure.
        """
      ])
  }

  @Test func aHandlerThatLeavesTheEarthFailsTheTest() async {
    let caught = await failures {
      let fetcher = MockLocationFetcher()
      fetcher.handleRequestLocation = { Location(latitude: 0, longitude: 200) }
      await #expect(throws: LocationError.locationUnknown) { try await fetcher.currentLocation() }
    }
    #expect(
      caught.map(\.message) == [
        "handleRequestLocation returned a location that is not on Earth. "
          + "The longitude 200.0 is not between -180 and 180."
      ])
  }

  @Test(arguments: [
    (LocationAuthorization.authorizedWhenInUse, "LocationError.denied"),
    (.authorizedAlways, homeFix),
  ])
  func aDelayedRequestNeedsAlwaysInTheBackground(setting: LocationAuthorization, answer: String) {
    let rig = Rig(setting)
    rig.fetcher.move(to: home)
    rig.fetcher.delayFirstFix(by: .seconds(5))
    rig.fetcher.requestLocation()
    rig.fetcher.enterBackground()
    #expect(rig.events(after: 9) == [answer])
  }
}
