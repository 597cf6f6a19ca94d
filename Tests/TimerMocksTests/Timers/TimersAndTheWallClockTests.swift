import Foundation
import TestSupport
import Testing
import TimerMocks

@Suite struct TimersAndTheWallClockTests {
  let fired = spy(of: Duration.self)

  @Test func aVirtualDateThatHappensToBeTodayIsStillVirtual() {
    let timeline = Timeline(start: Date() - 7 * 86_400)
    _ = TimerOrigin.add.start(on: timeline, seconds: 7 * 86_400, fired)
    timeline.runUntilIdle()
    #expect(fired.calls == [.seconds(7 * 86_400)])
  }

  @Test(arguments: TimerOrigin.allCases)
  func aTimerCanBeMovedAroundAChangeOfDate(origin: TimerOrigin) {
    let timeline = Timeline()
    let timer = origin.start(on: timeline, seconds: 10, fired)
    timer.fireDate = timeline.now + 20
    timeline.setDate(timeline.now + 3600)
    timer.fireDate += 5
    timeline.runUntilIdle()
    #expect(fired.calls == [.seconds(25)])
  }

  @Test(arguments: TimerOrigin.allCases)
  func aPausedTimerIsALeakUntilItIsInvalidated(origin: TimerOrigin) {
    let found = failures {
      let timeline = Timeline()
      let timer = origin.start(on: timeline, seconds: 10, repeats: true, fired)
      timer.fireDate = .distantFuture
      timeline.setDate(timeline.now + 1)
      timeline.runUntilIdle()
      timeline.expectNothingScheduled()
      timer.invalidate()
      timeline.expectNothingScheduled()
    }
    #expect(found.map { $0.message.contains("never  timer     repeating 10 s timer") } == [true])
    #expect(fired.calls.isEmpty)
  }
}
