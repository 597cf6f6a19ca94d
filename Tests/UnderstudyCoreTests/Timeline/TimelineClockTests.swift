import TestSupport
import Testing

@Suite struct TimelineClockTests {
  let timeline = Timeline()

  @Test func sleepersWakeInOrderOfTheirDeadlines() async {
    let woken = MethodStub<Int, Void>()
    let clock: some Clock<Duration> = timeline.clock
    for second in (1...100).reversed() {
      Task {
        try await clock.sleep(for: .seconds(second))
        woken(second)
      }
    }
    await timeline.advance(by: .seconds(99))
    #expect(woken.calls == Array(1...99))
    await timeline.runUntilIdle()
    #expect(timeline.elapsed == .seconds(100))
  }

  @Test func sleepersThatRacedEachOtherWakeInOrderOfName() async {
    for name in ["c", "a", "b"] {
      Task.detached {
        try await timeline.clock(named: name).sleep(until: .init(offset: .seconds(1)))
      }
    }
    await timeline.runUntilIdle()
    #expect(timeline.transcript.entries.map { $0.text.prefix(1) } == ["a", "b", "c"])
  }

  @MainActor @Test func manySleepersAreNoEndlessRepeat() async {
    timeline.limits.events = 2
    for _ in 0..<5 {
      Task { for _ in 0..<2 { try await timeline.clock.sleep(for: .seconds(1)) } }
    }
    await timeline.advance(by: .seconds(2))
    for _ in 0..<5 { Task { try await timeline.clock.sleep(for: .seconds(1)) } }
    await timeline.runUntilIdle()
    #expect(timeline.transcript.entries.count == 15)
  }

  @Test func aDeadlineThatIsNotAheadReturnsAtOnce() async throws {
    await timeline.advance(by: .seconds(5))
    try await timeline.clock.sleep(until: .init(offset: .seconds(1)))
    try await timeline.clock.sleep(for: .zero)
    #expect(timeline.elapsed == .seconds(5))
    #expect(timeline.clock.minimumResolution == .nanoseconds(1))
    #expect(TimelineClock.Instant() < timeline.clock.now)
  }

  @Test func cancellingASleeperThrowsAndUnschedulesIt() async {
    let task = Task { try await timeline.clock.sleep(for: .seconds(5)) }
    await timeline.settle()
    #expect(timeline.pendingCount == 1)
    task.cancel()
    #expect(timeline.pendingCount == 0)
    await #expect(throws: CancellationError.self) { try await task.value }
  }

  @Test func aCancelledTaskDoesNotSleep() async {
    let task = Task {
      withUnsafeCurrentTask { $0?.cancel() }
      try await timeline.clock.sleep(for: .zero)
    }
    await #expect(throws: CancellationError.self) { try await task.value }
  }

  @Test func sleepersAreListedWithTheLineThatIsKnown() async {
    let line = #line + 3
    let found = await failures {
      let timeline = Timeline()
      let named: any Clock<Duration> = timeline.clock(named: "debounce")
      let direct = Task { try await timeline.clock.sleep(for: .seconds(Int64.max)) }
      let generic = Task { try await named.sleep(for: .milliseconds(300)) }
      await timeline.settle()
      timeline.expectNothingScheduled()
      await timeline.runUntilIdle()
      #expect(timeline.elapsed == .milliseconds(300))
      direct.cancel()
      try? await generic.value
    }
    #expect(
      found.map(\.message) == [
        """
        Expected nothing to be scheduled at 0 s, but 2 events are pending.

        Pending:
          0.3 s  clock     debounce sleep of 0.3 s ends (TimelineClockTests.swift:\(line))
          never  clock     sleep of 9.22e+18 s ends (TimelineClockTests.swift:\(line + 1))

        Invalidate the timer or cancel the task when its owner is done, or let it finish first.
        """
      ])
  }
}
