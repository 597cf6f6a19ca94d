import Foundation
import Testing
import TimerMocks

@MainActor
private final class Slideshow {
  private(set) var slide = 0
  private var timer: Timer?

  func start(on scheduler: any TimerScheduler = RunLoop.main) {
    timer = scheduler.schedule(every: .seconds(10)) { self.slide += 1 }
  }

  func stop() { timer?.invalidate() }
}

@MainActor
struct TimersArticleTests {
  @Test func aTimerInVirtualTime() {
    let timeline = Timeline()
    let slideshow = Slideshow()
    slideshow.start(on: timeline.timerScheduler)

    timeline.advance(by: .seconds(35))
    #expect(slideshow.slide == 3)

    slideshow.stop()
    timeline.expectNothingScheduled()
  }

  @Test func aTimerAtOnce() {
    let slideshow = Slideshow()

    let scheduler = MockTimerScheduler()
    slideshow.start(on: scheduler)
    #expect(scheduler.delays == [.seconds(10)])
    #expect(slideshow.slide == 1)

    scheduler.firePendingTimers()
    #expect(slideshow.slide == 2)
  }

  @Test func movingATimer() {
    let timeline = Timeline()

    let timer = timeline.timerScheduler.schedule(after: .seconds(10)) {}
    timer.fireDate = .distantFuture
    timeline.advance(by: .seconds(60))

    timer.fireDate = timeline.dateSource.now + 5
    timeline.runUntilIdle()
    #expect(timeline.elapsed == .seconds(65))
  }

  @Test func delayedWork() {
    let timeline = Timeline()
    var saved: [String] = []

    let queue: any DispatchScheduler = timeline.dispatchScheduler
    let draft = queue.scheduleOnMainActor(after: .seconds(1)) { saved.append("draft") }
    queue.scheduleOnMainActor(after: .seconds(2)) { saved.append("final") }
    draft.cancel()

    timeline.advance(by: .seconds(2))
    #expect(saved == ["final"])
  }

  @Test func theDate() {
    let timeline = Timeline()

    let dates: any DateSource = timeline.dateSource
    let expiry = dates.now + 3600

    timeline.setDate(expiry + 1)
    #expect(dates.now > expiry)
    #expect(timeline.elapsed == .zero)
  }
}
