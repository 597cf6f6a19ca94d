import Foundation
import LocationMocks
import RunTracker
import Testing

@MainActor
struct RunTrackerTests {
  let timeline = Timeline()
  let fetcher: MockLocationFetcher
  let geocoder: MockGeocoder
  let tracker: RunTracker
  let route: Route

  init() throws {
    let finish = Coordinate(latitude: 52.519, longitude: 13.35)
    fetcher = MockLocationFetcher(authorization: .notDetermined, timeline: timeline)
    geocoder = MockGeocoder(timeline: timeline)
    geocoder.stub(at: finish, Placemark(coordinate: finish, name: "Riverside")).delay(.seconds(1))
    tracker = RunTracker(finish: finish, fetcher: fetcher, geocoder: geocoder) { [timeline] in
      timeline.now
    }
    let file = Bundle.module.url(forResource: "run", withExtension: "gpx", subdirectory: "Fixtures")
    route = try Route(contentsOf: #require(file))
  }

  private func startRun(answering answer: PromptAnswer) {
    fetcher.promptAnswer = answer
    tracker.start()
    fetcher.follow(route)
  }

  @Test(arguments: [PromptAnswer.allowOnce, .allowWhileUsing, .allowAlways])
  func aRunWithThePhoneInAPocketIsMeasuredAndNamed(answer: PromptAnswer) {
    startRun(answering: answer)
    fetcher.enterBackground()

    timeline.advance(by: .seconds(300))
    #expect(tracker.phase == .finished(place: nil))
    timeline.advance(by: .seconds(600))

    #expect(tracker.phase == .finished(place: "Riverside"))
    #expect(tracker.distance.rounded() == 1001)
    #expect(fetcher.prompts == [.whenInUse])
    #expect(fetcher.requestedAccuracies == [10])
    fetcher.expectUpdatesStopped()
  }

  @Test func denyingEndsTheRunBeforeItStarts() {
    startRun(answering: .deny)
    timeline.runUntilIdle()

    #expect(tracker.phase == .permissionDenied)
    #expect(tracker.track.isEmpty)
  }

  @Test func theRunStartsOnlyWhenTheUserAnswers() {
    startRun(answering: .noAnswerYet)
    timeline.advance(by: .seconds(200))
    #expect(tracker.phase == .awaitingPermission)

    fetcher.answerPrompt(.allowOnce)
    timeline.runUntilIdle()
    #expect(tracker.track.count == 3)
  }

  @Test func aRestrictedDeviceShowsNoPrompt() {
    fetcher.authorization = .restricted
    tracker.start()

    #expect(tracker.phase == .permissionDenied)
    #expect(fetcher.prompts.isEmpty)
  }

  @Test func staleAndInaccurateFixesAreDropped() {
    fetcher.cache(Location(latitude: 48.14, longitude: 11.58), age: .seconds(3600))
    startRun(answering: .allowWhileUsing)
    timeline.advance(by: .seconds(180))

    #expect(tracker.track.map(\.coordinate.latitude) == [52.51, 52.5118, 52.5154])
  }

  @Test func anApproximateLocationMakesTheTrackerAskForAPreciseOne() {
    fetcher.accuracyAuthorization = .reducedAccuracy
    startRun(answering: .allowWhileUsing)

    #expect(fetcher.prompts == [.whenInUse, .fullAccuracy(purposeKey: "Run")])
    #expect(tracker.phase == .running)
  }

  @Test func takingThePermissionAwayStopsTheRun() {
    startRun(answering: .allowWhileUsing)
    timeline.advance(by: .seconds(90))
    fetcher.authorization = .denied

    #expect(tracker.phase == .permissionDenied)
    fetcher.expectUpdatesStopped()
  }

  @Test func aRunThatEndsOfflineHasNoName() {
    geocoder.isOffline = true
    startRun(answering: .allowWhileUsing)
    timeline.runUntilIdle()

    #expect(tracker.phase == .finished(place: nil))
    #expect(geocoder.lookups.count == 1)
  }
}
