import Foundation
import Testing
import TimerMocks

#if MAIN_ACTOR
  @MainActor
#endif
@Suite struct TimerTests {
  let tick = MethodStub<String, Void>()

  @Test func immediateScheduler() {
    let scheduler = MockTimerScheduler()
    scheduler.schedule(after: .seconds(10)) { tick("once") }
    scheduler.schedule(every: .seconds(1)) { tick("every") }
    scheduler.handleAddTimer = { timer in timer.invalidate() }
    scheduler.schedule(after: .seconds(2)) { tick("taken") }
    #expect(scheduler.delays == [.seconds(10), .seconds(1), .seconds(2)])
    #expect(tick.calls == ["once", "every"])
  }

  @Test func virtualSchedulers() {
    let timeline = Timeline()
    let scheduler: any TimerScheduler = timeline.timerScheduler
    let queue: any DispatchScheduler = timeline.dispatchScheduler
    let timer: Timer = scheduler.schedule(every: .seconds(2)) { tick("timer") }
    queue.schedule(after: .seconds(1)) { [tick] in tick("work") }
    queue.schedule(after: .seconds(1)) { [tick] in tick("cancelled") }.cancel()
    timeline.advance(by: .seconds(4))
    timer.invalidate()
    #expect(tick.calls == ["work", "timer", "timer"])
  }
}
