import Foundation
import LocationMocks
import Testing

struct PlaybackTests {
  private let corner: Route

  init() throws {
    corner = try Route(
      coordinates: [point(), point(north: 100), point(north: 100, east: 50)], speed: 10)
  }

  private func updatingRig() -> Rig {
    let rig = Rig()
    rig.fetcher.startUpdatingLocation()
    return rig
  }

  @Test func fixesComeAtTheRoutesOwnPointsWithTheTimelinesTime() {
    let rig = updatingRig()
    rig.events(after: 100)
    rig.fetcher.follow(corner)
    #expect(rig.spy.take().count == 1)
    #expect(rig.events(after: 9.999).isEmpty)
    #expect(rig.events(after: 0.001).count == 1)
    #expect(rig.events(after: 5).count == 1)
    #expect(rig.spy.fixes.map(\.coordinate) == corner.locations.map(\.coordinate))
    #expect(
      rig.spy.fixes.map { $0.timestamp.timeIntervalSince(Timeline.defaultStart) } == [
        100, 110, 115,
      ])
    rig.timeline.expectNothingScheduled()
  }

  @Test func anIntervalInterpolatesAndEndsAtTheLastPoint() {
    let rig = updatingRig()
    rig.fetcher.follow(corner, every: .seconds(4))
    rig.timeline.runUntilIdle()
    let expected = [
      point(), point(north: 40), point(north: 80), point(north: 100, east: 20),
      point(north: 100, east: 50),
    ]
    #expect(rig.spy.fixes.offsets == [0, 4, 8, 12, 15])
    #expect(zip(rig.spy.fixes, expected).allSatisfy { $0.coordinate.distance(to: $1) < 0.001 })
    #expect(rig.spy.fixes.map { $0.course.rounded() } == [0, 0, 0, 90, 90])
    #expect(rig.spy.fixes.allSatisfy { abs($0.speed - 10) < 0.001 })
  }

  @Test func altitudeIsInterpolatedAndAGapIsSilent() throws {
    let segments = [[0, 2], [11, 13]].map { seconds in
      let points = seconds.map {
        "<trkpt lat='\($0)' lon='0'><ele>\($0)0</ele>"
          + String(format: "<time>2024-01-01T00:00:%02dZ</time></trkpt>", $0)
      }
      return "<trkseg>\(points.joined())</trkseg>"
    }
    let rig = updatingRig()
    rig.fetcher.follow(try route("<trk>\(segments.joined())</trk>"), every: .seconds(1))
    rig.timeline.runUntilIdle()
    #expect(rig.spy.fixes.offsets == [0, 1, 2, 11, 12, 13])
    #expect(rig.spy.fixes.map(\.altitude) == [0, 10, 20, 110, 120, 130])
  }

  @Test func aRouteIsNoEndlessRepeat() {
    let rig = updatingRig()
    rig.timeline.limits.events = 5
    rig.fetcher.follow(corner, every: .seconds(1))
    rig.timeline.runUntilIdle()
    #expect(rig.spy.fixes.count == 16)
  }

  @Test func aMoveOrAStopEndsTheRoute() {
    let rig = updatingRig()
    rig.fetcher.follow(corner)
    rig.fetcher.move(to: work)
    #expect(rig.events(after: 60) == ["\(homeFix) ±5 m", workFix])

    rig.fetcher.follow(corner)
    rig.fetcher.stopMoving()
    rig.fetcher.stopUpdatingLocation()
    rig.timeline.expectNothingScheduled()
    rig.events(after: 60)
    rig.fetcher.requestLocation()
    #expect(rig.events() == ["\(homeFix) ±5 m"])
    #expect(rig.fetcher.location?.speed == 0 && rig.fetcher.location?.timestamp == rig.timeline.now)
  }

  @Test func withoutATimelineTheRoutePlaysAtOnceAndTheAppCanStopIt() {
    let fetcher = MockLocationFetcher()
    let spy = DelegateSpy(fetcher)
    fetcher.startUpdatingLocation()
    fetcher.follow(corner)
    #expect(spy.fixes.offsets == [0, 10, 15])

    spy.react { _, fetcher in fetcher.stopUpdatingLocation() }
    fetcher.follow(corner)
    #expect(spy.fixes.count == 4)
  }

  @Test func misuseFailsAtTheUsersLine() throws {
    let fetcher = { MockLocationFetcher() }
    let negative = "The interval is negative: -1 s. Pass zero or more."
    expectFailure(negative) { fetcher().follow(corner, every: .seconds(-1)) }
    for (interval, text) in [(Duration.zero, "0 s"), (.microseconds(1), "0.000001 s")] {
      let many =
        "A fix every \(text) for 15 s makes more than 10 million fixes. Pass a longer interval."
      expectFailure(many) { fetcher().follow(corner, every: interval) }
    }
    let crawl = try Route(coordinates: [point(), point(north: 100)], speed: 1e-100)
    let long = "The route's duration is too long: 1e+15 s. Pass at most 100 years."
    expectFailure(long) { fetcher().follow(crawl) }
  }

  @Test(arguments: [true, false])
  func theDeviceStandsStillAfterARoute(hasTimeline: Bool) throws {
    let timeline = hasTimeline ? Timeline() : nil
    let fetcher = MockLocationFetcher(timeline: timeline)
    fetcher.follow(try Route(coordinates: [point(), point(north: 100)], speed: 10))
    timeline?.runUntilIdle()
    fetcher.requestLocation()
    fetcher.deliverCallbacks()
    #expect(fetcher.location?.speed == 0)
  }

  @Test func withoutATimelineFixesAfterARouteAreDatedAfterIt() throws {
    let fetcher = MockLocationFetcher()
    let spy = DelegateSpy(fetcher)
    let route = try Route(coordinates: [home.coordinate, work.coordinate], speed: 10)
    fetcher.startUpdatingLocation()
    fetcher.follow(route)
    fetcher.move(to: home)
    fetcher.follow(route)
    #expect(spy.fixes.count == 5 && spy.fixes.offsets == spy.fixes.offsets.sorted())
  }
}
