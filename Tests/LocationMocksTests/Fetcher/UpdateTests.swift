import Foundation
import LocationMocks
import TestSupport
import Testing

struct UpdateTests {
  @Test func updatesFollowTheDeviceUntilTheyAreStopped() {
    let rig = Rig()
    rig.fetcher.move(to: home)
    rig.fetcher.startUpdatingLocation()
    rig.fetcher.startUpdatingLocation()
    #expect(rig.spy.take().isEmpty)
    rig.fetcher.move(to: work)
    #expect(rig.spy.take() == [homeFix, workFix])
    #expect(rig.fetcher.isUpdatingLocation)
    #expect(rig.fetcher.requestedAccuracies == [LocationAccuracy.best])

    rig.fetcher.stopUpdatingLocation()
    rig.fetcher.move(to: home)
    #expect(rig.events().isEmpty)
    rig.fetcher.expectUpdatesStopped()
  }

  @Test func stoppingDropsAFixThatIsOnItsWay() {
    let rig = Rig()
    rig.fetcher.move(to: home)
    rig.fetcher.startUpdatingLocation()
    rig.fetcher.stopUpdatingLocation()
    #expect(rig.events().isEmpty)
  }

  @Test func stoppingSignificantChangesDropsOneThatIsOnItsWay() {
    let rig = Rig()
    rig.fetcher.move(to: home)
    rig.fetcher.startMonitoringSignificantLocationChanges()
    rig.fetcher.stopMonitoringSignificantLocationChanges()
    #expect(rig.events().isEmpty)
  }

  @Test func losingAuthorizationKeepsAFixThatIsOnItsWay() {
    let rig = Rig()
    rig.fetcher.startUpdatingLocation()
    rig.spy.react { [weak fetcher = rig.fetcher] event, _ in
      guard event == homeFix else { return }
      fetcher?.move(to: work)
      fetcher?.authorization = .denied
    }
    rig.fetcher.move(to: home)
    #expect(rig.events() == [homeFix, workFix, "denied", "LocationError.denied"])
  }

  @Test func aRegainedSignalGivesAFixEvenIfTheDeviceHasNotMoved() {
    let rig = Rig()
    rig.fetcher.distanceFilter = 100
    rig.fetcher.startUpdatingLocation()
    rig.fetcher.move(to: home)
    rig.fetcher.loseSignal()
    rig.fetcher.regainSignal()
    #expect(rig.events() == [homeFix, "LocationError.locationUnknown", homeFix])
  }

  @Test func theDistanceFilterCountsFromTheLastFixUnlessAccuracyImproves() {
    let rig = Rig()
    rig.fetcher.distanceFilter = 100
    rig.fetcher.startUpdatingLocation()
    for (north, accuracy) in [(0.0, 50.0), (60, 50), (101, 50), (110, 60), (120, 5), (200, 5)] {
      rig.fetcher.move(to: Location(coordinate: point(north: north), horizontalAccuracy: accuracy))
    }
    #expect(rig.spy.fixes.map { $0.distance(to: home).rounded() } == [0, 101, 120])
  }

  @Test func aStaleFixComesFirstAndTheFreshOneAfterTheDelay() {
    let rig = Rig()
    rig.fetcher.cache(work, age: .seconds(3600))
    rig.fetcher.move(to: home)
    rig.fetcher.delayFirstFix(by: .seconds(3))
    #expect(rig.fetcher.location?.coordinate == work.coordinate)
    rig.fetcher.startUpdatingLocation()
    #expect(rig.events(after: 2.9) == [workFix])
    #expect(rig.events(after: 0.1) == [homeFix])
    #expect(
      rig.spy.fixes.map { $0.timestamp.timeIntervalSince(Timeline.defaultStart) } == [-3600, 3])

    rig.fetcher.stopUpdatingLocation()
    rig.fetcher.startUpdatingLocation()
    #expect(rig.events(after: 3) == [homeFix])
  }

  @Test func aTimestampThatTheTestGaveIsKept() {
    let rig = Rig()
    rig.fetcher.startUpdatingLocation()
    rig.fetcher.move(to: Location(latitude: 1, longitude: 2, timestamp: .distantPast))
    #expect(rig.spy.fixes.map(\.timestamp) == [.distantPast])
  }

  @Test func aLostSignalIsReportedOnceAndUpdatesCatchUp() {
    let rig = Rig()
    rig.fetcher.startUpdatingLocation()
    rig.fetcher.move(to: home)
    rig.fetcher.loseSignal()
    rig.fetcher.loseSignal()
    rig.fetcher.move(to: work)
    #expect(rig.events() == [homeFix, "LocationError.locationUnknown"])
    rig.fetcher.regainSignal()
    #expect(rig.events() == [workFix])
  }

  @Test func updatesThatStartWithoutSignalSaySo() {
    let rig = Rig()
    rig.fetcher.loseSignal()
    rig.fetcher.startUpdatingLocation()
    #expect(rig.events() == ["LocationError.locationUnknown"])
  }

  @Test func updatesGoOnAfterAnInjectedError() {
    let rig = Rig()
    rig.fetcher.startUpdatingLocation()
    rig.fetcher.fail(.network)
    rig.fetcher.move(to: home)
    #expect(rig.events() == ["LocationError.network", homeFix])
  }

  @Test func noiseIsBoundedStatedAndTheSameForASeed() {
    func fixes(seed: UInt64) -> [Location] {
      let rig = Rig()
      rig.fetcher.addNoise(upTo: 30, seed: seed)
      rig.fetcher.startUpdatingLocation()
      for _ in 0..<40 { rig.fetcher.move(to: home) }
      return rig.spy.fixes
    }
    let errors = fixes(seed: 1).map { $0.distance(to: home) }
    #expect(Set(errors).count == 40)
    #expect(errors.allSatisfy { $0 <= 30 } && errors.contains { $0 > 25 })
    #expect(fixes(seed: 1).allSatisfy { $0.horizontalAccuracy == 30 })
    #expect(fixes(seed: 1) == fixes(seed: 1))
    #expect(fixes(seed: 1) != fixes(seed: 2))
  }

  @Test func reducedAccuracySnapsToAGridAndHidesTheRest() {
    let rig = Rig()
    rig.fetcher.accuracyAuthorization = .reducedAccuracy
    rig.fetcher.startUpdatingLocation()
    rig.fetcher.move(to: Location(latitude: 10.012, longitude: 20.049, altitude: 9, speed: 3))
    rig.fetcher.move(to: .init(latitude: 10.013, longitude: 20.049))
    #expect(rig.events() == ["authorizedWhenInUse reduced", "fix 10.0, 20.05 ±5000 m"])
    #expect(rig.spy.fixes.map { [$0.speed, $0.verticalAccuracy] } == [[-1, -1]])

    rig.fetcher.accuracyAuthorization = .fullAccuracy
    #expect(rig.events() == ["authorizedWhenInUse", "fix 10.013, 20.049"])
  }

  @Test func significantChangesNeed500MetresAndFiveMinutesWhateverTheFilter() {
    let rig = Rig()
    rig.fetcher.distanceFilter = 10_000
    rig.fetcher.move(to: home)
    rig.fetcher.startMonitoringSignificantLocationChanges()
    rig.fetcher.startMonitoringSignificantLocationChanges()
    #expect(rig.events(after: 300) == [homeFix])
    rig.fetcher.move(to: point(north: 499))
    #expect(rig.events().isEmpty)
    rig.fetcher.move(to: point(north: 501))
    #expect(rig.events().count == 1)

    rig.fetcher.move(to: work)
    #expect(rig.events(after: 299).isEmpty)
    #expect(rig.events(after: 1) == [workFix])

    rig.fetcher.move(to: home)
    #expect(rig.fetcher.isMonitoringSignificantLocationChanges)
    rig.fetcher.stopMonitoringSignificantLocationChanges()
    rig.timeline.expectNothingScheduled()
    #expect(rig.events(after: 600).isEmpty)
  }

  @Test func startingOneServiceRepeatsNoFixOfTheOther() {
    let rig = Rig()
    rig.fetcher.move(to: home)
    rig.fetcher.startUpdatingLocation()
    rig.events()
    rig.fetcher.startMonitoringSignificantLocationChanges()
    #expect(rig.events() == [homeFix])
  }

  @Test func settingsKeepWhatTheAppGaveThem() {
    let fetcher = MockLocationFetcher()
    #expect(fetcher.activityType == .other && fetcher.pausesLocationUpdatesAutomatically)
    fetcher.activityType = .fitness
    fetcher.pausesLocationUpdatesAutomatically = false
    #expect(fetcher.activityType == .fitness && !fetcher.pausesLocationUpdatesAutomatically)
  }

  @Test func theCheckForStoppedUpdatesNamesWhatStillRuns() {
    let line = #line + 8
    let caught = failures {
      let fetcher = MockLocationFetcher()
      fetcher.delayFirstFix(by: .seconds(3600))
      fetcher.requestLocation()
      fetcher.startMonitoringSignificantLocationChanges()
      fetcher.startUpdatingHeading()
      let stream = fetcher.locationUpdates()
      withExtendedLifetime(stream) { fetcher.expectUpdatesStopped() }
    }
    #expect(caught.map(\.line) == [line])
    #expect(
      caught.map(\.message) == [
        """
        Expected location updates to be stopped, but 4 services are still running.

          1. A request for one fix. Call stopUpdatingLocation().
          2. Significant changes. Call stopMonitoringSignificantLocationChanges().
          3. Heading updates. Call stopUpdatingHeading().
          4. A stream of updates. Cancel the task that awaits it.
        """
      ])
  }
}
