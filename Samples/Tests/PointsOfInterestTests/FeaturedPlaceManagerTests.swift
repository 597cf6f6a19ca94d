import PointsOfInterest
import Testing
import Understudy

@MainActor
struct FeaturedPlaceManagerTests {
  private let places = ["Museum", "Park", "Market"].map(PointOfInterest.init(name:))

  @Test func asksForTenSecondsAndThenMovesOn() {
    let scheduler = MockTimerScheduler()
    let manager = FeaturedPlaceManager(places: places, scheduler: scheduler)

    manager.start()

    #expect(scheduler.delays == [.seconds(10)])
    #expect(manager.featured?.name == "Park")
  }

  @Test func rotatesEveryTenSecondsUntilStopped() {
    let timeline = Timeline()
    let manager = FeaturedPlaceManager(places: places, scheduler: timeline.timerScheduler)
    manager.start()

    timeline.advance(by: .milliseconds(9_999))
    #expect(manager.featured?.name == "Museum")
    timeline.advance(by: .milliseconds(1))
    #expect(manager.featured?.name == "Park")
    timeline.advance(by: .seconds(20))
    #expect(manager.featured?.name == "Museum")

    manager.stop()
    timeline.expectNothingScheduled()
  }
}
