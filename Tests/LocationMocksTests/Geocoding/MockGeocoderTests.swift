import Foundation
import LocationMocks
import TestSupport
import Testing

struct MockGeocoderTests {
  private let house = Placemark(coordinate: home.coordinate, name: "House")
  private let office = Placemark(coordinate: work.coordinate, name: "Office")

  @Test(arguments: [
    ("Infinite Loop 1, Cupertino", "  infinite\tLOOP 1,cupertino\n"), ("Zürich", "ZURICH"),
    ("Straße 5", "STRASSE\u{A0}5"), ("Łódź", "lodz"), ("São Paulo", "Sa\u{303}o Paulo\u{200B}"),
    ("İstanbul", "istanbul"), ("東京１", "東京 1"), ("O'Hare", "O’Hare"),
  ])
  func anAddressMatchesWhateverItsCaseAccentsAndSpacing(stubbed: String, asked: String) async throws
  {
    let geocoder = MockGeocoder(timeline: Timeline())
    geocoder.stub(stubbed, house, office)
    #expect(try await geocoder.placemarks(for: asked) == [house, office])
    #expect(geocoder.lookups == [.address(asked)])
  }

  @Test func spacesBetweenDigitsCount() async throws {
    let geocoder = MockGeocoder()
    geocoder.stub("1 23rd St", house)
    geocoder.stub("12 3rd St", office)
    #expect(try await geocoder.placemarks(for: "1  23rd St") == [house])
  }

  @Test func aReverseLookupFindsTheNearestStubThatReachesIt() async throws {
    let geocoder = MockGeocoder()
    geocoder.stub("Home", house)
    geocoder.stub(at: point(north: 150), radius: 1000, office, house)
    #expect(try await geocoder.placemarks(at: point(north: 74)) == [house])
    #expect(try await geocoder.placemarks(at: point(north: 76)) == [office, house])
    #expect(try await geocoder.placemarks(at: point(north: -101)) == [office, house])

    geocoder.stub(at: home.coordinate, office).times(1)
    #expect(try await geocoder.placemarks(at: home.coordinate) == [office])
    #expect(try await geocoder.placemarks(at: home.coordinate) == [house])
  }

  @Test func noResultIsAnErrorAndTheNewestStubAnswersFirst() async {
    let geocoder = MockGeocoder()
    geocoder.stub("Atlantis")
    geocoder.stub("Atlantis").fail(LocationError.network).times(2)
    for error in [LocationError.network, .network, .geocodeFoundNoResult] {
      await #expect(throws: error) { try await geocoder.placemarks(for: "Atlantis") }
    }
  }

  @Test func offlineEveryLookupFails() async {
    let geocoder = MockGeocoder()
    geocoder.isOffline = true
    await #expect(throws: LocationError.network) { try await geocoder.placemarks(for: "Home") }
    #expect(geocoder.isOffline)
  }

  @Test func theRateLimitSlidesWithTheTimeline() async throws {
    let timeline = Timeline()
    let geocoder = MockGeocoder(timeline: timeline)
    geocoder.stub("Home", house)
    geocoder.limitRate(to: 2)
    var answered: [Bool] = []
    for second in [0, 30, 59, 60, 61, 90] {
      await timeline.advance(to: .seconds(second))
      do {
        answered.append(try await geocoder.placemarks(for: "Home") == [house])
      } catch LocationError.network {
        answered.append(false)
      }
    }
    #expect(answered == [true, true, false, true, false, true])
  }

  @Test func delaysAreVirtualAndShowInTheTranscript() async throws {
    let timeline = Timeline()
    let geocoder = MockGeocoder(timeline: timeline)
    geocoder.delay(.seconds(1))
    geocoder.stub("Home", house).delay(.seconds(2) ... .seconds(9))
    geocoder.stub(at: work.coordinate)
    try await timeline.run {
      async let first = geocoder.placemarks(for: "Home")
      async let second = try? geocoder.placemarks(at: work.coordinate)
      _ = try await (first, second)
    }
    #expect(
      timeline.transcript.description == """
        0 s  geocoding  "Home" asked
        0 s  geocoding  11.0, 21.0 asked
        1 s  geocoding  11.0, 21.0 failed: LocationError.geocodeFoundNoResult
        2 s  geocoding  "Home" found 1 place
        """)
  }

  @Test func withoutATimelineADelayIsReal() async throws {
    let geocoder = MockGeocoder()
    geocoder.stub("Home", house).delay(.milliseconds(20))
    let time = try await ContinuousClock().measure {
      _ = try await geocoder.placemarks(for: "Home")
    }
    #expect(time >= .milliseconds(19))
  }

  @Test func cancellingTheTaskEndsTheLookup() async {
    let timeline = Timeline()
    let geocoder = MockGeocoder(timeline: timeline)
    geocoder.stub("Home", house).delay(.seconds(5))
    let task = Task { try await geocoder.placemarks(for: "Home") }
    await timeline.settle()
    task.cancel()
    await #expect(throws: LocationError.geocodeCanceled) { try await task.value }
    timeline.expectNothingScheduled()
  }

  @Test(arguments: [0, 3], [false, true])
  func aSynchronousTestSeesOneCompletionOnTheMainThread(delay: Int, cancels: Bool) {
    let timeline = Timeline()
    let geocoder = MockGeocoder(timeline: timeline)
    geocoder.stub("Home", house).delay(.seconds(delay))
    let results = Locked<[String]>([])
    let completion: Geocoder.Completion = { result in
      let text =
        switch result {
        case .success(let places): places.compactMap(\.name).joined()
        case .failure(let error): "\(error)"
        }
      results.withLock { $0.append(MainThread.isCurrent ? text : "off the main thread") }
    }
    let requests = [
      geocoder.placemarks(for: "Home", completion: completion),
      geocoder.placemarks(at: home.coordinate, completion: completion),
    ]
    if cancels { requests[0].cancel() }
    #expect(results.value.isEmpty)

    timeline.advance(by: .seconds(delay))
    for request in requests { request.cancel() }
    timeline.runUntilIdle()
    #expect(results.value == [cancels ? "LocationError.geocodeCanceled" : "House", "House"])
  }

  @Test func aCompletionNeedsNoTimeline() async throws {
    let geocoder = MockGeocoder()
    geocoder.stub("Home", house)
    let places = try await withCheckedThrowingContinuation { continuation in
      geocoder.placemarks(for: "Home") { continuation.resume(with: $0) }
    }
    #expect(places == [house])
  }

  @Test func anAddressWithNoStubNamesTheClosest() async {
    let line = #line + 2
    let caught = await failures {
      let geocoder = MockGeocoder()
      geocoder.stub("Main Street 1", house).times(1)
      for address in ["Zanzibar", "Main Street 12", "Mill Street 4"] { geocoder.stub(address) }
      _ = try? await geocoder.placemarks(for: "Main Street 1")
      await #expect(throws: LocationError.geocodeFoundNoResult) {
        try await geocoder.placemarks(for: "Main Street 1")
      }
    }
    #expect(caught.map(\.line) == [line])
    #expect(
      caught.map(\.message) == [
        """
        No stub matches the lookup of "Main Street 1".

        Closest known addresses:
          "Main Street 1" (MockGeocoderTests.swift:\(line + 1), used up by times(1))
          "Main Street 12" (MockGeocoderTests.swift:\(line + 2))
          "Mill Street 4" (MockGeocoderTests.swift:\(line + 2))
          and 1 more

        If the lookup is right, add a stub. Leave out the placemark to find nothing.
          geocoder.stub("Main Street 1", Placemark(coordinate: coordinate))
        """
      ])
  }

  @Test func aCoordinateWithNoStubNamesTheNearest() async {
    let line = #line + 4
    let caught = await failures {
      let geocoder = MockGeocoder()
      _ = try? await geocoder.placemarks(at: home.coordinate)
      geocoder.stub(at: Coordinate(latitude: 10.001, longitude: 20), house)
      _ = try? await geocoder.placemarks(at: home.coordinate)
    }
    let middles = [
      "The geocoder knows no places.",
      "Closest known places:\n  10.001, 20.0 is 111 m away, and reaches 100 m "
        + "(MockGeocoderTests.swift:\(line))",
    ]
    #expect(
      caught.map(\.message)
        == middles.map {
          """
          No stub matches the lookup of 10.0, 20.0.

          \($0)

          If the lookup is right, add a stub. Leave out the placemark to find nothing.
            geocoder.stub(at: coordinate, Placemark(coordinate: coordinate))
          """
        })
  }

  @Test func misuseFailsAtTheUsersLine() {
    let delay = "The delay is negative: -1 s. Pass zero or more."
    expectFailure(delay) { MockGeocoder().delay(.seconds(-1)) }
    expectFailure(delay) { MockGeocoder().stub("A").delay(.seconds(-1)) }
    let times = "A stub cannot answer 0 times. Pass 1 or more, or check with expectNoLookup."
    expectFailure(times) { MockGeocoder().stub("A").times(0) }
    let radius = "The radius must be 0 or more metres, not nan."
    expectFailure(radius) { MockGeocoder().stub(at: home.coordinate, radius: .nan) }
    let longitude = "The longitude 181.0 is not between -180 and 180."
    expectFailure(longitude) { MockGeocoder().stub(at: Coordinate(latitude: 0, longitude: 181)) }
    let rate = "The rate limit is negative: -1. Pass zero or more."
    expectFailure(rate) { MockGeocoder().limitRate(to: -1) }
    let window = "The window is negative: -1 s. Pass zero or more."
    expectFailure(window) { MockGeocoder().limitRate(per: .seconds(-1)) }
    let chance = "The probability is 2.0. Pass a number from 0 to 1."
    expectFailure(chance) { MockGeocoder().stub("A").mayFail(probability: 2) }
  }

  @MainActor @Test(arguments: [(600, 600, 0), (601, 600, 1)])
  func eachLookupOfAChainCountsOnce(length: Int, answers: Int, failureCount: Int) {
    var count = 0
    let caught = failures {
      let timeline = Timeline(limits: .init(events: 600))
      let geocoder = MockGeocoder(timeline: timeline)
      geocoder.stub("Home", Placemark(coordinate: home.coordinate))
      @MainActor func next() {
        geocoder.placemarks(for: "Home") { _ in
          count += 1
          if count < length { next() }
        }
      }
      next()
      timeline.runUntilIdle()
    }
    #expect(count == answers && caught.count == failureCount)
  }

  @Test func aPlacemarkThatIsNotOnEarthFails() {
    let place = Placemark(coordinate: Coordinate(latitude: -122, longitude: 37))
    let advice =
      "The latitude -122.0 is not between -90 and 90. "
      + "Check that latitude and longitude are not swapped."
    expectFailure(advice) { MockGeocoder().stub("Home", place) }
    expectFailure(advice) { MockGeocoder().stub(at: home.coordinate, place) }
  }
}
