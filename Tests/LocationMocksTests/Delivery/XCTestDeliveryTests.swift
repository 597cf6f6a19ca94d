#if canImport(XCTest)
  import LocationMocks
  import XCTest

  /// A synchronous XCTest holds the main thread, so nothing may depend on the main queue's turn.
  final class XCTestDeliveryTests: XCTestCase {
    func testAdvancingDeliversFixesAndPlacemarks() {
      let rig = Rig(.notDetermined, answer: .allowOnce)
      let geocoder = MockGeocoder(timeline: rig.timeline)
      geocoder.stub("Home", Placemark(coordinate: home.coordinate))
      let found = Locked<[Placemark]?>(nil)
      rig.fetcher.move(to: home)
      rig.fetcher.delayFirstFix(by: .seconds(2))

      rig.fetcher.requestWhenInUseAuthorization()
      rig.fetcher.requestLocation()
      geocoder.placemarks(for: "Home") { found.replace(with: try? $0.get()) }
      XCTAssertNil(found.value)

      XCTAssertEqual(rig.events(after: 2), ["authorizedWhenInUse", homeFix])
      XCTAssertEqual(found.value?.count, 1)
    }

    func testWithoutATimelineAnExpectationIsFulfilled() {
      let fetcher = MockLocationFetcher()
      let spy = DelegateSpy(fetcher)
      let fix = expectation(description: "fix")
      spy.react { _, _ in fix.fulfill() }
      fetcher.handleRequestLocation = { home }

      fetcher.requestLocation()
      XCTAssertEqual(spy.fixes, [])

      wait(for: [fix], timeout: 30)
      XCTAssertEqual(spy.fixes, [home])
      XCTAssertEqual(spy.wasOnMain, [true])
    }

    func testAnAsyncTestAwaitsAFix() async throws {
      let fetcher = MockLocationFetcher(timeline: Timeline())
      fetcher.move(to: home)
      let fix = try await fetcher.currentLocation()
      XCTAssertEqual(fix, home)
    }
  }
#endif
