import Foundation
import TestSupport
import Testing

/// The limits of real time are the subject here.
@Suite struct NeverHangingTests {
  @Test func aBodyThatWaitsForNothingFailsEvenIfItIgnoresCancellation() async throws {
    let parked = Locked<CheckedContinuation<Void, Never>?>(nil)
    let line = #line + 3
    let found = try await failures {
      let timeline = Timeline(limits: .init(stuck: .milliseconds(10)))
      try await timeline.run {
        try await timeline.clock.sleep(for: .seconds(62))
        await withCheckedContinuation { parked.replace(with: $0) }
      }
      Issue.record("run returned")
    }
    parked.value?.resume()
    #expect(found.map(\.line) == [line])
    #expect(
      found.first?.message == """
        The timeline is stuck at 62 s: run is still waiting, and nothing is scheduled.

        Transcript:
          62 s  clock     sleep of 62 s ends

        Gave up after 0.01 s of real time (timeline.limits.stuck).
        The code may be waiting on a real clock, or on a mock that has no timeline.
        Pass timeline.clock to the code, and make each mock with timeline: timeline.
        If it calls Task.sleep and takes no clock, use Simulation.run (UnderstudySimulation).
        """)
  }

  @Test func aStuckRunIsOneIssueAndCancelsItsBody() async throws {
    let issues = MethodStub<Issue, Bool>(returning: true)
    let timeline = Timeline(limits: .init(stuck: .milliseconds(10)))
    try await withKnownIssue {
      try await timeline.run { try await timeline.clock.sleep(for: .seconds(Int64.max)) }
    } matching: {
      #if !compiler(>=6.1)
        // Here `withKnownIssue` counts the error of any failed `#require` as a second issue.
        if $0.error != nil { return true }
      #endif
      return issues($0)
    }
    #expect(issues.calls.map(\.sourceLocation?.line) == [#line - 8])
    #expect(issues.calls.first?.comments.last?.rawValue.contains("nothing is ever due") == true)
    #expect(timeline.pendingCount == 0)
  }

  @Test func anEndlessSleeperFailsRunUntilIdle() async {
    let found = await failures {
      let timeline = Timeline(limits: .init(events: 5))
      let task = Task { while true { try await timeline.clock.sleep(for: .seconds(1)) } }
      await timeline.runUntilIdle()
      task.cancel()
    }
    #expect(
      found.headlines == [
        "The timeline never goes idle: more than 5 events fired, and they keep coming."
      ])
    #expect(found.first?.message.contains("Pending:\n  8 s  clock") == true)
  }

  @Test func aProcessThatWillNotRestFailsOnce() async {
    let found = await failures {
      let timeline = Timeline(limits: .init(busy: .milliseconds(20)))
      let isOver = Locked(false)
      Thread.detachNewThread { while !isOver.value {} }
      await timeline.advance(by: .seconds(1))
      await timeline.advance(by: .seconds(1))
      isOver.replace(with: true)
      timeline.limits = Timeline.Limits()
      await timeline.advance(by: .seconds(1))
      #expect(timeline.elapsed == .seconds(1))
    }
    #expect(
      found.map(\.message) == [
        """
        The timeline cannot move on from 0 s: after 0.02 s of real time, threads of this process \
        were still running.

        Look for a loop that never waits, here or in a test that runs at the same time.
        If it only needs longer, raise timeline.limits.busy.
        """
      ])
  }

  @Test func aHoldThatNeverEndsFails() async {
    let found = await failures {
      let timeline = Timeline(limits: .init(busy: .milliseconds(10)))
      _ = MockContext(kind: .network, of: timeline).holdTime(for: "a recording")
      await timeline.settle()
    }
    #expect(
      found.headlines == [
        "The timeline cannot move on from 0 s: after 0.01 s of real time, it was still waiting for a recording."
      ])
  }

  @MainActor @Test func aSynchronousAdvanceGivesUpOnABlockedMainThread() {
    let fired = MethodStub<Void, Void>()
    let found = failures {
      let timeline = Timeline(limits: .init(busy: .milliseconds(10)))
      timeline.schedule(after: .seconds(1), label: "tick") { fired() }
      let finished = DispatchSemaphore(value: 0)
      Thread.detachNewThread {
        timeline.advance(by: .seconds(1))
        finished.signal()
      }
      finished.wait()
    }
    #expect(
      found.headlines == [
        "\"tick\" must fire on the main thread, which stayed blocked for 0.01 s of real time."
      ])
    fired.expectNotCalled()
  }

  @Test func aCancelledTestStopsAtOnce() async {
    let timeline = Timeline(limits: .init(stuck: .seconds(3600)))
    let test = Task {
      try await timeline.run { try await timeline.clock.sleep(for: .seconds(Int64.max)) }
    }
    await timeline.settle()
    test.cancel()
    await #expect(throws: CancellationError.self) { try await test.value }

    await Task {
      withUnsafeCurrentTask { $0?.cancel() }
      await timeline.advance(by: .seconds(1))
    }.value
    #expect(timeline.elapsed == .zero)
  }
}
