import LocationMocks
import Testing

struct RegionTests {
  private func region(
    _ name: String = "a", north: Double = 0, east: Double = 0, radius: Double = 100
  ) -> CircularRegion {
    CircularRegion(center: point(north: north, east: east), radius: radius, identifier: name)
  }

  /// Returns a rig that stands 1 km south of `home` and monitors the regions.
  private func rig(
    _ regions: CircularRegion..., status: LocationAuthorization = .authorizedWhenInUse
  ) -> Rig {
    let rig = Rig(status)
    rig.fetcher.move(to: point(north: -1000))
    for region in regions { rig.fetcher.startMonitoring(for: region) }
    #expect(rig.events() == regions.map { "monitoring \($0.identifier)" })
    return rig
  }

  private func crossings(_ rig: Rig, after seconds: Double = 0) -> [String] {
    rig.events(after: seconds).filter { $0.hasPrefix("enter") || $0.hasPrefix("exit") }
  }

  @Test func crossingTheBoundaryReportsTheEventAndTheState() {
    let rig = rig(region())
    rig.fetcher.move(to: point(north: -100.01))
    #expect(rig.events().isEmpty)
    rig.fetcher.move(to: point(north: -99.99))
    rig.fetcher.move(to: home)
    #expect(rig.events() == ["enter a", "inside a"])
    rig.fetcher.move(to: work)
    #expect(rig.events() == ["exit a", "outside a"])

    rig.fetcher.stopMonitoring(for: region(radius: 1))
    rig.fetcher.move(to: home)
    #expect(rig.events().isEmpty && rig.fetcher.monitoredRegions.isEmpty)
  }

  @Test(arguments: [true, false])
  func beingInsideAtTheStartIsNoEntry(isPositionKnown: Bool) {
    let rig = Rig()
    rig.fetcher.move(to: home)
    if !isPositionKnown { rig.fetcher.loseSignal() }
    rig.fetcher.startMonitoring(for: region())
    rig.fetcher.requestState(for: region())
    rig.fetcher.regainSignal()
    rig.fetcher.move(to: home)
    rig.fetcher.requestState(for: region("far", north: 500))
    #expect(
      rig.events() == ["monitoring a", isPositionKnown ? "inside a" : "unknown a", "outside far"])
  }

  @Test func theFlagsSilenceEntryOrExit() {
    var (first, second) = (region("a"), region("b"))
    (first.notifyOnEntry, second.notifyOnExit) = (false, false)
    let rig = rig(first, second)
    rig.fetcher.move(to: home)
    rig.fetcher.move(to: work)
    #expect(crossings(rig) == ["enter b", "exit a"])
  }

  @Test func theTwentyFirstRegionFailsButAReplacementDoesNot() {
    let rig = Rig()
    for index in 1...21 { rig.fetcher.startMonitoring(for: region("\(index)")) }
    rig.fetcher.startMonitoring(for: region("1", radius: 7))
    #expect(
      rig.events().suffix(3) == [
        "monitoring 20", "21 LocationError.regionMonitoringFailure", "monitoring 1",
      ])
    #expect(rig.fetcher.monitoredRegions.count == 20)
    #expect(rig.fetcher.monitoredRegions.contains(region("1", radius: 7)))
  }

  @Test(arguments: [501, 0, Double.nan])
  func aRadiusThatTheDeviceCannotWatchFails(radius: Double) {
    let rig = Rig()
    rig.fetcher.maximumRegionMonitoringDistance = 500
    rig.fetcher.startMonitoring(for: region(radius: radius))
    rig.fetcher.startMonitoring(for: region(radius: rig.fetcher.maximumRegionMonitoringDistance))
    #expect(rig.events() == ["a LocationError.regionMonitoringFailure", "monitoring a"])
  }

  @Test func withoutAuthorizationMonitoringIsDenied() {
    let rig = Rig(.denied)
    rig.fetcher.startMonitoring(for: region())
    #expect(rig.events() == ["a LocationError.regionMonitoringDenied"])
  }

  @Test func reducedAccuracyAndALostSignalHoldEventsBack() {
    let rig = rig(region())
    rig.fetcher.accuracyAuthorization = .reducedAccuracy
    rig.fetcher.move(to: home)
    #expect(crossings(rig).isEmpty)
    rig.fetcher.accuracyAuthorization = .fullAccuracy
    #expect(crossings(rig) == ["enter a"])

    rig.fetcher.loseSignal()
    rig.fetcher.move(to: work)
    #expect(crossings(rig).isEmpty)
    rig.fetcher.regainSignal()
    #expect(crossings(rig) == ["exit a"])
  }

  @Test(arguments: [
    (LocationAuthorization.authorizedAlways, ["enter a"]), (.authorizedWhenInUse, []),
  ])
  func onlyAlwaysGetsEventsInTheBackground(status: LocationAuthorization, events: [String]) {
    let rig = rig(region(), status: status)
    rig.fetcher.enterBackground()
    rig.fetcher.move(to: home)
    #expect(crossings(rig) == events)
  }

  @Test func aJumpLeavesBeforeItEntersAndCrossesNothingOnTheWay() {
    let rig = rig(region("new", north: 1000), region("between"), region("old", north: -1000))
    rig.fetcher.move(to: point(north: 1000))
    #expect(crossings(rig) == ["exit old", "enter new"])
  }

  @Test(arguments: [nil, Duration.seconds(7), .seconds(1000)])
  func aRouteTriggersWhatItCrossesBetweenPointsInOrder(interval: Duration?) throws {
    let rig = rig(
      region("grazed", north: 700, east: 49.9, radius: 50),
      region("missed", east: 50.1, radius: 50),
      region("small", radius: 1), region("large", radius: 300), region("beyond", north: 1200))
    let corners = [point(north: -1000), point(north: 1000), point(north: 1000, east: 900)]
    rig.fetcher.follow(try Route(coordinates: corners, speed: 10), every: interval)
    #expect(
      crossings(rig, after: 300) == [
        "enter large", "enter small", "exit small", "exit large", "enter grazed", "exit grazed",
      ])
  }

  @Test func aRegionThatIsPassedWithoutSignalIsMissed() throws {
    let rig = rig(region())
    rig.fetcher.follow(
      try Route(coordinates: [-1000, 1000, 2000].map { point(north: $0) }, speed: 10))
    rig.fetcher.loseSignal()
    rig.events(after: 250)
    rig.fetcher.regainSignal()
    #expect(crossings(rig, after: 100).isEmpty)
  }

  @Test func aRouteCrossesARegionOnTheDateLine() throws {
    let rig = rig(
      CircularRegion(center: Coordinate(latitude: 0, longitude: 180), radius: 10, identifier: "a"))
    let ends = [179.0, -179].map { Coordinate(latitude: 0, longitude: $0) }
    rig.fetcher.follow(try Route(coordinates: ends, speed: 1000))
    #expect(crossings(rig, after: 300) == ["enter a", "exit a"])
  }

  @Test func theGapBetweenSegmentsIsNotTravelled() throws {
    let rig = rig(region())
    let segments = [9.99, 10.01].map { "<trkseg><trkpt lat='\($0)' lon='20'/></trkseg>" }
    rig.fetcher.follow(try route("<trk>\(segments.joined())</trk>"))
    #expect(crossings(rig, after: 9000).isEmpty)
    rig.timeline.expectNothingScheduled()
  }

  @Test func theFirstPositionEverGivenCanBeAnEntry() {
    let rig = Rig()
    for (place, name) in [(home, "home"), (work, "work")] {
      rig.fetcher.startMonitoring(
        for: CircularRegion(center: place.coordinate, radius: 100, identifier: name))
    }
    rig.events()
    rig.fetcher.move(to: home)
    #expect(rig.events() == ["enter home", "inside home"])
  }
}
