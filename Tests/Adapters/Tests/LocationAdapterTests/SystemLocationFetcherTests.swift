import CoreLocation
import Foundation
import LocationMocks
import Testing

struct SystemLocationFetcherTests {
  private final class Spy: LocationFetcherDelegate {
    var events: [String] = []
    var onFix: () -> Void = {}

    func locationFetcher(_: any LocationFetcher, didUpdateLocations locations: [Location]) {
      events.append("\(locations)")
      onFix()
    }

    func locationFetcher(_: any LocationFetcher, didFailWithError error: any Error) {
      events.append(error is LocationError ? "\(error)" : (error as NSError).domain)
    }

    func locationFetcherDidChangeAuthorization(_ fetcher: any LocationFetcher) {
      events.append("\(fetcher.authorization) \(fetcher.accuracyAuthorization)")
    }

    func locationFetcher(_: any LocationFetcher, didUpdateHeading heading: Heading) {
      events.append("heading \(heading.trueHeading)")
    }

    func locationFetcher(_: any LocationFetcher, didStartMonitoringFor circle: CircularRegion) {
      events.append("started \(circle.radius)")
    }

    func locationFetcher(
      _: any LocationFetcher, monitoringDidFailFor circle: CircularRegion?,
      withError error: any Error
    ) { events.append("\(circle?.radius ?? 0) \(error)") }

    func locationFetcher(_: any LocationFetcher, didEnterRegion circle: CircularRegion) {
      events.append("entered \(circle.radius)")
    }

    func locationFetcher(_: any LocationFetcher, didExitRegion circle: CircularRegion) {
      events.append("left \(circle.radius)")
    }

    func locationFetcher(
      _: any LocationFetcher, didDetermineState state: RegionState, for circle: CircularRegion
    ) { events.append("\(state) \(circle.radius)") }
  }

  private let fetcher = SystemLocationFetcher()
  private let region = CircularRegion(
    center: Coordinate(latitude: 1, longitude: 2), radius: 3, identifier: "a")

  @Test func everyCommandReachesTheManager() {
    fetcher.requestWhenInUseAuthorization()
    fetcher.requestAlwaysAuthorization()
    fetcher.startUpdatingLocation()
    fetcher.stopUpdatingLocation()
    fetcher.startUpdatingHeading()
    fetcher.stopUpdatingHeading()
    fetcher.startMonitoringSignificantLocationChanges()
    fetcher.stopMonitoringSignificantLocationChanges()
    fetcher.startMonitoring(for: region)
    fetcher.requestState(for: region)
    fetcher.stopMonitoring(for: region)
    #expect(
      fetcher.manager.calls == [
        "requestWhenInUseAuthorization()", "requestAlwaysAuthorization()",
        "startUpdatingLocation()",
        "stopUpdatingLocation()", "startUpdatingHeading()", "stopUpdatingHeading()",
        "startMonitoringSignificantLocationChanges()", "stopMonitoringSignificantLocationChanges()",
        "start a", "state of a", "stop a",
      ])
  }

  @Test func everySettingReachesTheManagerAndReadsBack() {
    let manager = fetcher.manager
    (fetcher.desiredAccuracy, fetcher.distanceFilter, fetcher.headingFilter) = (1, 2, 3)
    fetcher.activityType = .fitness
    fetcher.allowsBackgroundLocationUpdates = true
    fetcher.pausesLocationUpdatesAutomatically = false
    #expect([manager.desiredAccuracy, manager.distanceFilter, manager.headingFilter] == [1, 2, 3])
    #expect([fetcher.desiredAccuracy, fetcher.distanceFilter, fetcher.headingFilter] == [1, 2, 3])
    #expect(manager.activityType == .fitness && fetcher.activityType == .fitness)
    #expect(manager.allowsBackgroundLocationUpdates && fetcher.allowsBackgroundLocationUpdates)
    #expect(
      !manager.pausesLocationUpdatesAutomatically && !fetcher.pausesLocationUpdatesAutomatically)
  }

  @Test func theManagersStateIsConverted() {
    (fetcher.manager.location, fetcher.manager.heading) = (.sample(), CLHeading())
    fetcher.manager.monitoredRegions = [region.clRegion, CLRegion(identifier: "beacon")]
    #expect(fetcher.location == Location(.sample()) && fetcher.heading == Heading(CLHeading()))
    #expect(fetcher.monitoredRegions == [region])
    #expect(fetcher.maximumRegionMonitoringDistance == 1234)
    #expect(fetcher.locationServicesEnabled && !fetcher.headingAvailable)
  }

  @Test func everyCallbackReachesTheDelegate() throws {
    let (spy, manager) = (Spy(), fetcher.manager)
    fetcher.locationFetcherDelegate = spy
    let system = try #require(manager.delegate)
    (manager.authorizationStatus, manager.accuracyAuthorization) = (.denied, .reducedAccuracy)
    system.locationManagerDidChangeAuthorization(manager)
    system.locationManager(manager, didUpdateLocations: [.sample(), .sample(accuracy: 9)])
    system.locationManager(manager, didFailWithError: NSError(domain: "kCLErrorDomain", code: 1))
    system.locationManager(manager, didFailWithError: NSError(domain: "Other", code: 1))
    system.locationManager(manager, didUpdateHeading: CLHeading())
    for region in [region.clRegion, CLRegion(identifier: "beacon")] {
      system.locationManager(manager, didStartMonitoringFor: region)
      system.locationManager(manager, didEnterRegion: region)
      system.locationManager(manager, didExitRegion: region)
      system.locationManager(manager, didDetermineState: .outside, for: region)
    }
    let failure = NSError(domain: "kCLErrorDomain", code: 5)
    system.locationManager(manager, monitoringDidFailFor: region.clRegion, withError: failure)
    #expect(
      spy.events == [
        "denied reducedAccuracy", "[1.0, 2.0 ±4 m, 1.0, 2.0 ±9 m]", "LocationError.denied", "Other",
        "heading 2.0", "started 3.0", "entered 3.0", "left 3.0", "outside 3.0",
        "3.0 LocationError.regionMonitoringFailure",
      ])
  }

  @Test func anErrorKeepsItsUserInfo() async {
    do {
      try await fetcher.requestTemporaryFullAccuracyAuthorization(withPurposeKey: "Map")
      Issue.record("The stand-in always declines.")
    } catch {
      #expect(error as? LocationError == .promptDeclined)
      #expect((error as NSError).userInfo["key"] as? String == "Map")
    }
  }

  @Test func awaitingAFixUsesAnotherManagerWithTheSameSettings() async throws {
    fetcher.desiredAccuracy = 100
    #expect(try await fetcher.currentLocation().horizontalAccuracy == 100)
    #expect(fetcher.manager.calls.isEmpty)
  }

  @MainActor @Test(arguments: [true, false])
  func bothFetchersCallBackLaterOnTheMainThreadAndHoldTheDelegateWeakly(isMock: Bool) async {
    let mock = MockLocationFetcher()
    mock.move(to: region.center)
    let fetcher: any LocationFetcher = isMock ? mock : SystemLocationFetcher()
    var spy: Spy? = Spy()
    fetcher.locationFetcherDelegate = spy
    let wasOnMain = await withCheckedContinuation { continuation in
      spy?.onFix = { continuation.resume(returning: MainThread.isCurrent) }
      fetcher.requestLocation()
      #expect(spy?.events == [])
    }
    #expect(wasOnMain)
    spy = nil
    #expect(fetcher.locationFetcherDelegate == nil)
  }
}
