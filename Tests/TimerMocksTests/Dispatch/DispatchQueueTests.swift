import Foundation
import Testing
import TimerMocks

/// The seam over a real queue, where real time is the subject.
struct DispatchQueueTests {
  private let queue = DispatchQueue(label: "test")

  @Test func workRunsAfterItsDelayUnlessCancelled() async {
    let ran = spy()
    let start = ContinuousClock.now
    await withCheckedContinuation { done in
      queue.sync {
        queue.schedule(after: .seconds(Int64.max)) { ran("never") }
        queue.schedule(after: .zero) { ran("cancelled") }.cancel()
        queue.schedule(after: .seconds(-1), execute: DispatchWorkItem { ran("item") })
        queue.schedule(after: .milliseconds(5)) { done.resume() }
      }
    }
    #expect(ContinuousClock.now - start >= .milliseconds(5))
    #expect(ran.calls == ["item"])
  }

  @Test(arguments: [true, false]) func mainActorWorkRunsThereFromAnyQueue(isMain: Bool) async {
    let isOnMain = await withCheckedContinuation { done in
      (isMain ? .main : queue).scheduleOnMainActor(after: .zero) {
        done.resume(returning: MainThread.isCurrent)
      }
    }
    #expect(isOnMain)
  }
}
