import Foundation
import Testing
import TimerMocks

struct ExploredTimerTests {
  @Test func theSeedDecidesLatenessWithinTheTolerance() async {
    let fired = spy(of: Duration.self)
    await Timeline.explore(runs: 20) { timeline in
      let timer = timeline.timerScheduler.schedule(after: .seconds(10)) { fired(timeline.elapsed) }
      timer.tolerance = 2
      await timeline.runUntilIdle()
    }
    #expect(fired.calls.count == 20 && Set(fired.calls).count > 5)
    #expect(fired.calls.allSatisfy { $0 >= .seconds(10) && $0 <= .seconds(12) })
  }

  @Test func latenessIsAtMostHalfTheIntervalAndDoesNotAddUp() async {
    let lateness = spy(of: Duration.self)
    await Timeline.explore(runs: 5) { timeline in
      var count = 0
      timeline.timerScheduler.schedule(every: .seconds(2), tolerance: .seconds(9)) {
        count += 1
        lateness(timeline.elapsed - .seconds(2 * count))
      }
      await timeline.advance(by: .seconds(11))
    }
    #expect(lateness.calls.count == 25 && Set(lateness.calls).count > 5)
    #expect(lateness.calls.allSatisfy { $0 >= .zero && $0 <= .seconds(1) })
  }

  @Test func workThatIsDueTogetherKeepsItsOrder() async {
    let ran = spy(of: Int.self)
    await Timeline.explore(runs: 10) { timeline in
      for index in 0..<3 { timeline.dispatchScheduler.schedule(after: .seconds(1)) { ran(index) } }
      await timeline.runUntilIdle()
    }
    #expect(ran.calls == (0..<30).map { $0 % 3 })
  }

  @Test func aFinishedRunLetsGoOfItsTimersAndWork() async {
    weak var released: Timeline?
    var timers: [Timer] = []
    await Timeline.explore(runs: 1) { timeline in
      released = timeline
      timers = [timeline.timerScheduler.schedule(every: .seconds(1)) { timeline.note("tick") }]
      timeline.dispatchScheduler.schedule(
        after: .seconds(1), execute: DispatchWorkItem { timeline.note("work") })
    }
    #expect(timers.map(\.isValid) == [false])
    await Timeline().settle()
    #expect(released == nil)
  }
}
