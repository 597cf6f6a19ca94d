import Combine
import Foundation
import TestSupport
import Testing
import TimerMocks

struct CombineSchedulerTests {
  private let timeline = Timeline()
  private let ran = MethodStub<Duration, Void>(returning: ())

  private func record() { ran(timeline.elapsed) }

  /// Generic, as Combine's operators are.
  private func every<S: Scheduler>(
    _ interval: S.SchedulerTimeType.Stride, on scheduler: S
  ) -> any Cancellable {
    scheduler.schedule(
      after: scheduler.now.advanced(by: .seconds(1)), interval: interval,
      tolerance: scheduler.minimumTolerance, options: nil, record)
  }

  @Test func nowFollowsElapsedTime() {
    let scheduler: some Scheduler<DispatchQueue.SchedulerTimeType> = timeline.dispatchScheduler
    let start = scheduler.now
    timeline.advance(by: .milliseconds(1500))
    #expect(start.distance(to: scheduler.now) == .milliseconds(1500))
  }

  @Test func actionsRunAtTheirDatesBesideTheSeamsOwnWork() {
    let scheduler = timeline.dispatchScheduler
    let start = scheduler.now
    timeline.advance(by: .seconds(5))
    scheduler.schedule(after: scheduler.now.advanced(by: .milliseconds(300)), record)
    scheduler.schedule(after: .seconds(1)) { record() }
    scheduler.schedule(after: start, record)
    scheduler.schedule(options: nil, record)
    #expect(ran.calls.isEmpty)
    timeline.runUntilIdle()
    #expect(ran.calls == [.seconds(5), .seconds(5), .milliseconds(5300), .seconds(6)])
  }

  @Test(arguments: [-42, 42]) func theErrorOfAProcessorTickIsRoundedAway(error: Int) {
    let scheduler = timeline.dispatchScheduler
    scheduler.schedule(after: scheduler.now.advanced(by: .nanoseconds(1_000_000 + error)), record)
    timeline.runUntilIdle()
    #expect(ran.calls == [.milliseconds(1)])
  }

  @Test func anActionRepeatsUntilCancelled() {
    let subscription = every(.seconds(2), on: timeline.dispatchScheduler)
    timeline.advance(by: .seconds(4))
    subscription.cancel()
    timeline.expectNothingScheduled()
    #expect(ran.calls == [.seconds(1), .seconds(3)])
    #expect(timeline.transcript.entries.map(\.text) == ["work every 2 s", "work every 2 s"])
  }

  @Test func anActionMayCancelItself() {
    let scheduler = timeline.dispatchScheduler
    var subscription: (any Cancellable)?
    subscription = scheduler.schedule(
      after: scheduler.now, interval: .seconds(1), tolerance: 0, options: nil
    ) {
      record()
      subscription?.cancel()
    }
    timeline.runUntilIdle()
    #expect(ran.calls == [.zero])
  }

  @Test func theMainSchedulerRunsOnMain() async {
    let isOnMain = MethodStub<Bool, Void>(returning: ())
    timeline.mainDispatchScheduler.schedule(options: nil) { isOnMain(MainThread.isCurrent) }
    await timeline.settle()
    #expect(isOnMain.calls == [true])
  }

  @Test func aZeroIntervalFailsWhereTheTimelineWasMade() {
    let found = failures { every(0, on: Timeline().dispatchScheduler).cancel() }
    #expect(found.map(\.line) == [#line - 1])
    #expect(found.map(\.message) == ["Repeating work's interval is 0 s. Pass more than zero."])
  }
}
