import Foundation
import LocationMocks
import TestSupport
import Testing

struct DeliveryTests {
  @Test func theDelegateIsHeldWeakly() {
    let fetcher = MockLocationFetcher(timeline: Timeline())
    _ = DelegateSpy(fetcher)
    #expect(fetcher.locationFetcherDelegate == nil)
  }

  @Test func releasingTheFetcherEndsAllThatItScheduled() throws {
    let timeline = Timeline()
    var fetcher: MockLocationFetcher? = MockLocationFetcher(timeline: timeline)
    let spy = fetcher.map { DelegateSpy($0, keepingFirstCallback: true) }
    fetcher?.delayFirstFix(by: .seconds(1))
    fetcher?.follow(try Route(coordinates: [home.coordinate, work.coordinate], speed: 1))
    fetcher?.startUpdatingLocation()
    #expect(timeline.pendingCount == 2)
    fetcher = nil
    timeline.expectNothingScheduled()
    #expect(spy?.fixes == [])
  }

  @Test func aCallbackMayReenterAndTheNextWaitsForItToReturn() {
    let rig = Rig()
    let seenInside = Locked<Int?>(nil)
    rig.spy.react { [weak spy = rig.spy, weak fetcher = rig.fetcher] event, _ in
      guard event == homeFix else { return }
      fetcher?.move(to: work)
      seenInside.replace(with: spy?.fixes.count)
    }
    rig.fetcher.startUpdatingLocation()
    rig.fetcher.move(to: home)
    #expect(rig.spy.take() == [homeFix, workFix] && seenInside.value == 1)
  }

  @Test func anAppThatAsksAgainForEverFailsOnceAndDoesNotHang() {
    let caught = failures {
      let fetcher = MockLocationFetcher()
      let spy = DelegateSpy(fetcher)
      spy.react { _, fetcher in fetcher.requestLocation() }
      fetcher.move(to: home)
      fetcher.requestLocation()
      fetcher.deliverCallbacks()
    }
    #expect(
      caught.map(\.message) == [
        """
        The app asks again in every callback, and the mock answers at once: \
        25000 callbacks came in a row with no time between them.

        End the loop in the app, or make the mock with a timeline and give it a delay.
        If the loop does end, raise timeline.limits.events.
        """
      ])
  }

  @Test func twoFetchersShareNothingButTheTimeline() {
    let rig = Rig()
    let other = MockLocationFetcher(authorization: .denied, timeline: rig.timeline)
    let otherSpy = DelegateSpy(other)
    rig.fetcher.startUpdatingLocation()
    other.move(to: work)
    other.requestLocation()
    #expect(rig.events().isEmpty && otherSpy.take() == ["LocationError.denied"])
  }

  @Test func movesFromManyThreadsArriveOneAtATime() {
    let rig = Rig()
    let (isInside, overlaps) = (Locked(false), Locked(0))
    rig.spy.react { _, fetcher in
      if isInside.replace(with: true) { overlaps.withLock { $0 += 1 } }
      _ = fetcher.location
      isInside.replace(with: false)
    }
    rig.fetcher.startUpdatingLocation()
    DispatchQueue.concurrentPerform(iterations: 100) { _ in rig.fetcher.move(to: home) }
    #expect(rig.spy.fixes.count == 100 && overlaps.value == 0)
  }

  @Test(arguments: [true, false])
  func aFetcherOrDelegateFromTheMainThreadIsCalledThere(isMadeThere: Bool) async throws {
    let timeline = Timeline()
    let fetcher =
      isMadeThere
      ? await MainActor.run { MockLocationFetcher(timeline: timeline) }
      : MockLocationFetcher(timeline: timeline)
    let spy =
      isMadeThere
      ? DelegateSpy(fetcher, keepingFirstCallback: true)
      : await MainActor.run { DelegateSpy(fetcher, keepingFirstCallback: true) }
    let route = try Route(coordinates: [point(), point(north: 1)], speed: 1)
    let synchronously = {
      fetcher.startUpdatingLocation()
      fetcher.follow(route)
      timeline.advance(by: .seconds(1))
    }
    synchronously()
    #expect(spy.wasOnMain == [true, true, true])
  }

  @MainActor @Test func onTheMainThreadACallbackDoesNotWaitForTheTimeline() async {
    let rig = Rig()
    rig.timeline.limits.stuck = .seconds(3600)
    rig.fetcher.move(to: home)
    let event = await withCheckedContinuation { continuation in
      rig.spy.react { event, _ in continuation.resume(returning: event) }
      rig.fetcher.requestLocation()
    }
    #expect(event == homeFix)
    rig.timeline.expectNothingScheduled()
  }

  @Test func aTimelineThatNeverMovesDelaysACallbackButDoesNotHang() async {
    let fetcher = MockLocationFetcher(timeline: Timeline(limits: .init(stuck: .milliseconds(5))))
    let spy = DelegateSpy(fetcher)
    fetcher.move(to: home)
    let event = await withCheckedContinuation { continuation in
      spy.react { event, _ in if event == homeFix { continuation.resume(returning: event) } }
      fetcher.requestLocation()
    }
    #expect(event == homeFix && spy.fixes == [home])
  }

  @Test func aCallbackThatWasWithdrawnDoesNotLeaveTheNextToHang() async {
    let timeline = Timeline(limits: .init(stuck: .milliseconds(5)))
    let fetcher = MockLocationFetcher(timeline: timeline)
    let spy = DelegateSpy(fetcher)
    fetcher.move(to: home)
    fetcher.requestLocation()
    fetcher.stopUpdatingLocation()
    await timeline.settle()
    _ = await timeline.runtime.watch(Wait<Void>(), for: .answer(within: .milliseconds(10)))
      .outcome()
    let fix = Wait<Void>()
    spy.react { event, _ in if event == homeFix { fix.answer(()) } }
    fetcher.requestLocation()
    #expect(
      (try? await timeline.runtime.watch(fix, for: .answer(within: .seconds(5))).outcome().get())
        != nil)
  }

  @Test func theTranscriptTellsTheWholeStory() throws {
    let rig = Rig(.notDetermined, answer: .allowWhileUsing)
    let end = Coordinate(latitude: 10.01, longitude: 20)
    rig.fetcher.cache(work, age: .seconds(60))
    rig.fetcher.delayFirstFix(by: .seconds(1))
    rig.fetcher.requestWhenInUseAuthorization()
    rig.fetcher.startUpdatingLocation()
    rig.fetcher.startMonitoring(for: CircularRegion(center: end, radius: 50, identifier: "end"))
    rig.fetcher.follow(
      try Route(coordinates: [home.coordinate, end], speed: home.coordinate.distance(to: end) / 5))
    rig.timeline.runUntilIdle()
    rig.fetcher.loseSignal()
    rig.fetcher.stopUpdatingLocation()
    #expect(
      rig.timeline.transcript.description == """
        0 s  location  prompt shown: whenInUse
        0 s  location  updates started
        0 s  location  monitoring region "end"
        0 s  location  prompt answered: allowWhileUsing
        0 s  location  authorization is authorizedWhenInUse
        0 s  location  cached fix 11.0, 21.0
        1 s  location  fix 10.0, 20.0 ±5 m
        5 s  location  fix 10.01, 20.0 ±5 m
        5 s  location  entered region "end"
        5 s  location  signal lost
        5 s  location  failed: LocationError.locationUnknown
        5 s  location  updates stopped
        """)
  }
}
