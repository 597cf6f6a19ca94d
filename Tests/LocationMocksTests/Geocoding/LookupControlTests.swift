import LocationMocks
import TestSupport
import Testing

struct LookupControlTests {
  private let house = Placemark(coordinate: home.coordinate, name: "House")

  @Test(arguments: [true, false])
  func heldAnswersGoInTheOrderOfTheirRelease(hasTimeline: Bool) async throws {
    let timeline = hasTimeline ? Timeline() : nil
    let geocoder = MockGeocoder(timeline: timeline)
    let hold = geocoder.stub("Home", house).hold()
    let first = Task { try await geocoder.placemarks(for: "Home") }
    #expect(try await geocoder.nextLookup() == .address("Home"))
    let second = Task { try await geocoder.placemarks(at: home.coordinate) }
    #expect(try await geocoder.nextLookup() == .coordinate(home.coordinate))

    hold.release(at: 1)
    #expect(try await second.value == [house])
    first.cancel()
    await #expect(throws: LocationError.geocodeCanceled) { try await first.value }
    timeline?.expectNothingScheduled()
  }

  @Test(arguments: [0, 1]) func aSynchronousTestSeesAHeldCompletionAtItsRelease(delay: Int) {
    let timeline = Timeline()
    let geocoder = MockGeocoder(timeline: timeline)
    let hold = geocoder.stub("Home", house).delay(.seconds(delay)).hold()
    let found = Locked<[Placemark]?>(nil)
    geocoder.placemarks(for: "Home") { found.replace(with: try? $0.get()) }
    if delay > 0 { timeline.runUntilIdle() }
    #expect(found.value == nil)
    hold.release()
    #expect(found.value == [house])
  }

  @Test(arguments: [false, true])
  func goingOfflineFailsLookupsUnderWayAndUsesUpNoStub(byProperty: Bool) async throws {
    let geocoder = MockGeocoder(timeline: Timeline())
    geocoder.stub("Work").delay(.seconds(5))
    geocoder.stub("Home", house).times(1)
    let lookup = Task { try await geocoder.placemarks(for: "Work") }
    try await geocoder.nextLookup()
    if byProperty { geocoder.isOffline = true } else { geocoder.goOffline() }
    await #expect(throws: LocationError.network) { try await lookup.value }
    await #expect(throws: LocationError.network) { try await geocoder.placemarks(for: "Home") }
    if byProperty { geocoder.isOffline = false } else { geocoder.goOnline() }
    #expect(try await geocoder.placemarks(for: "Home") == [house])
  }

  @Test func aHoldThatIsNeverReleasedFailsTheTest() async {
    let caught = await failures {
      let geocoder = MockGeocoder()
      geocoder.limits.stuck = .milliseconds(1)
      _ = geocoder.stub("Home").hold()
      await #expect(throws: WaitTimeout.self) { try await geocoder.placemarks(for: "Home") }
    }
    #expect(caught.count == 1)
    #expect(
      caught.first?.message.contains(#"the answer for "Home" is held: call release()"#) == true)
  }

  @Test func aLookupThatDoesNotComeFailsTheTest() async throws {
    let caught = try await failures { try await MockGeocoder().nextLookup(within: .zero) }
    caught.expectOne(
      """
      Expected another lookup, but none came in 0 s of real time.

      The geocoder got no lookups.

      If the code looks it up after a delay, advance the timeline first.
      """, line: #line - 8)
    let misuse = try await failures { try await MockGeocoder().nextLookup(within: .seconds(-1)) }
    misuse.expectOne("The time to wait is negative: -1 s. Pass zero or more.", line: #line - 1)
  }

  @Test func lookupsAreCounted() async throws {
    let caught = try await failures {
      let geocoder = MockGeocoder()
      geocoder.expectNoLookup()
      geocoder.stub("Home", house)
      _ = try await geocoder.placemarks(for: "HOME")
      _ = try await geocoder.placemarks(at: home.coordinate)
      geocoder.expectLookup("Home")
      geocoder.expectLookup(at: point(north: 99))
      geocoder.expectLookup(count: 2...)
      geocoder.expectNoLookup("Work")

      geocoder.expectLookup("Home", count: 2)
      geocoder.expectLookup(at: work.coordinate)
      geocoder.expectNoLookup()
    }
    #expect(caught.map(\.line) == [#line - 4, #line - 3, #line - 2])
    #expect(
      caught.map(\.message)
        == [
          #"Expected 2 lookups of "Home", but there was 1."#,
          "Expected 1 lookup near 11.0, 21.0, but there was none.",
          "Expected no lookup, but there were 2.",
        ].map { $0 + "\n\nLookups:\n  1. \"HOME\"\n  2. 10.0, 20.0" })
  }
}
