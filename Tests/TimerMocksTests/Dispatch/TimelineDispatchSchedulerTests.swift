import Foundation
import TestSupport
import Testing
import TimerMocks

struct TimelineDispatchSchedulerTests {
  private let timeline = Timeline()
  private let ran = spy()

  @Test func workRunsInOrderOfTimeAndNeverInsideTheCall() {
    let queue: any DispatchScheduler = timeline.dispatchScheduler
    queue.schedule(after: .seconds(2)) { ran("last") }
    queue.schedule(after: .seconds(1), execute: DispatchWorkItem { ran("second") })
    queue.enqueue(DispatchWorkItem { ran("third") }, after: .seconds(1))
    queue.schedule(after: .zero) { ran("first") }
    #expect(ran.calls.isEmpty)

    timeline.runUntilIdle()
    #expect(ran.calls == ["first", "second", "third", "last"])
    #expect(
      timeline.transcript.description == """
        0 s  dispatch  work
        1 s  dispatch  work delayed by 1 s
        1 s  dispatch  work delayed by 1 s
        2 s  dispatch  work delayed by 2 s
        """)
  }

  @Test func cancelledWorkLeavesTheTimeline() {
    let item = DispatchWorkItem { ran("item") }
    timeline.dispatchScheduler.schedule(after: .seconds(1), execute: item)
    let work = timeline.dispatchScheduler.schedule(after: .seconds(1)) { ran("closure") }
    #expect(timeline.pendingCount == 2 && !work.isCancelled)
    item.cancel()
    work.cancel()
    #expect(timeline.pendingCount == 0 && work.isCancelled)
    timeline.advance(by: .seconds(1))
    #expect(ran.calls.isEmpty)
  }

  @Test func anEventCanCancelAnItemDueWithIt() {
    let item = DispatchWorkItem { ran("item") }
    timeline.schedule(after: .seconds(1), label: "cancel") { item.cancel() }
    timeline.dispatchScheduler.schedule(after: .seconds(1), execute: item)
    timeline.runUntilIdle()
    #expect(ran.calls.isEmpty)
    #expect(timeline.transcript.entries.map(\.text) == ["cancel"])
  }

  @Test func aKeptHandleDoesNotKeepTheClosure() {
    weak var captured: Captured?
    func start() -> ScheduledWork {
      let object = Captured()
      captured = object
      return timeline.dispatchScheduler.schedule(after: .seconds(1)) { _ = object }
    }
    let work = start()
    #expect(captured != nil)
    timeline.runUntilIdle()
    #expect(captured == nil && !work.isCancelled)
  }

  @Test func mainWorkRunsOnMainWhoeverAdvances() async {
    let isOnMain = spy(of: Bool.self)
    let check: @Sendable () -> Void = { isOnMain(MainThread.isCurrent) }
    timeline.dispatchScheduler.scheduleOnMainActor(after: .seconds(1)) { check() }
    timeline.mainDispatchScheduler.schedule(after: .seconds(2), check)
    await MainActor.run {
      timeline.dispatchScheduler.schedule(after: .seconds(3), execute: .init(block: check))
    }
    timeline.dispatchScheduler.schedule(after: .seconds(4), check)
    await timeline.runUntilIdle()
    #expect(isOnMain.calls == [true, true, true, false])
  }

  @Test func leakedWorkIsListedWithItsLine() {
    let line = #line + 3
    let found = failures {
      let timeline = Timeline()
      timeline.dispatchScheduler.schedule(after: .seconds(1)) {}
      timeline.dispatchScheduler.schedule(after: .seconds(2), execute: DispatchWorkItem {})
      timeline.expectNothingScheduled()
    }
    found.expectOne(
      """
      Expected nothing to be scheduled at 0 s, but 2 events are pending.

      Pending:
        1 s  dispatch  work delayed by 1 s (TimelineDispatchSchedulerTests.swift:\(line))
        2 s  dispatch  work delayed by 2 s (TimelineDispatchSchedulerTests.swift:\(line + 1))

      Invalidate the timer or cancel the task when its owner is done, or let it finish first.
      """, line: line + 2)
  }

  @Test func badDelaysFailAndScheduleNothing() {
    let line = #line + 3
    let found = failures {
      let timeline = Timeline()
      timeline.dispatchScheduler.schedule(after: .seconds(-1)) {}
      timeline.dispatchScheduler.schedule(after: .seconds(1e12), execute: DispatchWorkItem {})
      #expect(timeline.pendingCount == 0)
    }
    #expect(
      found.map(\.message) == [
        "The work's delay is negative: -1 s. Pass zero or more.",
        "The work's delay is too long: 1e+12 s. Pass at most 100 years.",
      ])
    #expect(found.map(\.line) == [line, line + 1])
  }
}
