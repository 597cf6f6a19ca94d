import LocationMocks
import TestSupport
import Testing

struct HoldTests {
  @Test(arguments: [true, false])
  func theAppAsksFirstAndTheTestAnswersLater(hasTimeline: Bool) async throws {
    let fetcher = MockLocationFetcher(timeline: hasTimeline ? Timeline() : nil)
    fetcher.desiredAccuracy = 100
    let hold = fetcher.hold()
    let fix = Task { try await fetcher.currentLocation() }

    #expect(try await fetcher.nextRequest() == 100)
    fetcher.move(to: home)
    #expect(fetcher.isRequestingLocation)
    hold.release()

    #expect(try await fix.value == home)
    fetcher.expectRequest()
  }

  @Test func aHoldComesAfterTheDelayAndKeepsUpdatesBack() {
    let rig = Rig()
    rig.fetcher.delayFirstFix(by: .seconds(2))
    let hold = rig.fetcher.hold()
    rig.fetcher.startUpdatingLocation()
    rig.fetcher.move(to: home)
    #expect(rig.events(after: 5).isEmpty)
    rig.fetcher.move(to: work)
    hold.release()
    #expect(rig.spy.take() == [workFix])

    rig.fetcher.stopUpdatingLocation()
    rig.fetcher.requestLocation()
    #expect(rig.events(after: 1).isEmpty && rig.events(after: 1) == [workFix])
  }

  @Test func aHeldRequestCanBeFailedOrStoppedAndIsThenNotAnswered() {
    let rig = Rig()
    rig.fetcher.move(to: home)
    let hold = rig.fetcher.hold()
    rig.fetcher.requestLocation()
    rig.fetcher.fail(.network)
    rig.fetcher.requestLocation()
    rig.fetcher.stopUpdatingLocation()
    rig.fetcher.requestLocation()
    for index in 0...1 { hold.release(at: index) }
    #expect(rig.events() == ["LocationError.network"])
    hold.release(at: 2)
    #expect(rig.spy.take() == [homeFix])
  }

  @Test func aHoldThatIsNeverReleasedFailsTheTest() async {
    let caught = await failures {
      let fetcher = MockLocationFetcher()
      fetcher.limits.stuck = .milliseconds(1)
      _ = fetcher.hold()
      await #expect(throws: WaitTimeout.self) { try await fetcher.currentLocation() }
    }
    caught.expectOne(
      """
      A task has waited 0.001 s of real time, and nothing has answered.

      Pending: a task awaits a fix, which is held: call release()

      Give the answer before awaiting it, or start the work in a Task and answer then.
      """, line: #line - 12)
  }

  @Test func aRequestThatDoesNotComeFailsTheTest() async throws {
    let caught = try await failures { try await MockLocationFetcher().nextRequest(within: .zero) }
    caught.expectOne(
      """
      Expected another request for a location, but none came in 0 s of real time.

      If the app asks after a delay, advance the timeline first.
      """, line: #line - 6)
    let text = "Expected at least 1 request for a location, but there was none."
    expectFailure(text) { MockLocationFetcher().expectRequest(count: 1...) }
  }

  @Test func everyCallCountsAsARequestEvenIfItRepeatsOne() {
    let fetcher = MockLocationFetcher(timeline: Timeline())
    _ = fetcher.hold()
    for _ in 0..<2 { fetcher.requestLocation() }
    fetcher.startMonitoringSignificantLocationChanges()
    fetcher.expectRequest(count: 3)
    #expect(fetcher.requestedAccuracies.count == 1)
  }

  @Test func aStartOfUpdatesCountsAsARequest() {
    let caught = failures {
      let fetcher = MockLocationFetcher()
      fetcher.expectNoRequest()
      fetcher.startUpdatingLocation()
      fetcher.expectNoRequest()
    }
    caught.expectOne("Expected no request for a location, but there was 1.", line: #line - 2)
  }

  @Test func aCachedFixHasItsAgeAfterARouteWithNoTimeline() throws {
    let fetcher = MockLocationFetcher()
    let spy = DelegateSpy(fetcher)
    fetcher.follow(try Route(coordinates: [home.coordinate, work.coordinate], speed: 1))
    fetcher.cache(home, age: .seconds(3600))
    fetcher.startUpdatingLocation()
    fetcher.deliverCallbacks()
    // The route took 43 hours, and real time runs on meanwhile.
    #expect((3600..<7200).contains(try #require(spy.fixes.offsets.last)))
  }
}
