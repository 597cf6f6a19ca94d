import LocationMocks
import Testing

struct HeadingTests {
  @Test func theFilterStartsAtOneDegreeAndWrapsAroundNorth() {
    let rig = Rig()
    rig.fetcher.turn(to: -0.25)
    rig.fetcher.startUpdatingHeading()
    #expect(rig.fetcher.heading == nil)
    for degrees in [0.25, 361] { rig.fetcher.turn(to: degrees) }
    #expect(rig.events() == ["heading 359.75", "heading 1.0"])

    rig.fetcher.headingFilter = -1
    rig.fetcher.turn(to: 1.25)
    #expect(rig.fetcher.isUpdatingHeading && rig.fetcher.headingFilter == -1)
    rig.fetcher.stopUpdatingHeading()
    rig.fetcher.turn(to: 90)
    #expect(rig.events() == ["heading 1.25"])
  }

  @Test(arguments: [(LocationAuthorization.authorizedAlways, 5.0), (.denied, -1)])
  func trueNorthNeedsAuthorization(authorization: LocationAuthorization, trueHeading: Double) {
    let rig = Rig(authorization)
    rig.fetcher.startUpdatingHeading()
    rig.fetcher.turn(to: 5, declination: 13, accuracy: 2)
    let expected = Heading(
      magneticHeading: 352, trueHeading: trueHeading, headingAccuracy: 2,
      timestamp: rig.timeline.now)
    #expect(rig.spy.headings == [expected])
    #expect(rig.fetcher.heading == expected)
  }

  @Test func aDeviceWithoutACompassGivesNoHeadings() {
    let rig = Rig()
    rig.fetcher.headingAvailable = false
    rig.fetcher.startUpdatingHeading()
    rig.fetcher.turn(to: 90)
    #expect(rig.events().isEmpty && !rig.fetcher.headingAvailable)
  }
}
