import Foundation
import TestSupport
import Testing
import UnderstudySimulation

@Suite struct VirtualTimeTests {
  @Test func allClocksMoveTogether() async throws {
    try await Simulation.run(start: Date(timeIntervalSince1970: 100)) { _ in
      let clock: any Clock<Duration> = ContinuousClock()
      let (continuous, suspending) = (ContinuousClock.now, SuspendingClock.now)
      try await clock.sleep(for: .seconds(60))
      #expect(continuous.duration(to: .now) == .seconds(60))
      #expect(suspending.duration(to: .now) == .seconds(60))
      #expect(Date().timeIntervalSince1970 == 160)
    }
  }

  @Test func eachKindOfWaitShowsAsPendingAndInTheTranscript() async throws {
    var transcript = ""
    let found = try await failures {
      try await Simulation.run { timeline in
        Task { try await Task.sleep(nanoseconds: 1_000_000_000) }
        DispatchQueue.main.asyncAfter(deadline: .now() + 2) {}
        DispatchQueue.global().asyncAfter(deadline: .now() + 3, execute: DispatchWorkItem {})
        startTimer(4, repeats: false) { _ in }
        await timeline.settle()
        timeline.expectNothingScheduled()
        await timeline.runUntilIdle()
        transcript = timeline.transcript.description
      }
    }
    #expect(
      found.map { $0.message.components(separatedBy: "\n\n")[1] } == [
        """
        Pending:
          1 s  clock     sleep of 1 s ends
          2 s  dispatch  work delayed by 2 s
          3 s  dispatch  work delayed by 3 s
          4 s  timer     4 s timer
        """
      ])
    #expect(
      transcript == """
        1 s  clock     sleep of 1 s ends
        2 s  dispatch  work delayed by 2 s
        3 s  dispatch  work delayed by 3 s
        4 s  timer     4 s timer fired
        """)
  }

  @Test func cancellingTakesEachOffTheTimeline() async throws {
    let log = Log()
    try await Simulation.run { timeline in
      let sleeper = Task { try await Task.sleep(for: .seconds(1)) }
      let item = DispatchWorkItem { log.add("item") }
      DispatchQueue.main.asyncAfter(deadline: .now() + 1, execute: item)
      startTimer(0.2, repeats: true) { timer in
        log.stamp("timer")
        if log.lines.count == 2 { timer.invalidate() }
      }
      await timeline.advance(by: .milliseconds(500))
      sleeper.cancel()
      item.cancel()
      timeline.expectNothingScheduled()
      await #expect(throws: CancellationError.self) { try await sleeper.value }
    }
    #expect(log.lines == ["0.2 s timer", "0.4 s timer"])
  }

  @Test func aDeadlineKeepsItsPlaceWhileTimePasses() async throws {
    let log = Log()
    try await Simulation.run { timeline in
      let deadline = DispatchTime.now() + 10
      try await Task.sleep(for: .seconds(4))
      DispatchQueue.main.asyncAfter(deadline: deadline) { log.stamp("due") }
      await timeline.runUntilIdle()
    }
    #expect(log.lines == ["10 s due"])
  }

  @Test func aBlockRunsOnItsOwnQueue() async throws {
    let (log, queue) = (Log(), DispatchQueue(label: "app"))
    // The key is only an identity.
    let key = UncheckedSendable(DispatchSpecificKey<String>())
    queue.setSpecific(key: key.value, value: "app")
    try await Simulation.run { timeline in
      queue.async { log.add(DispatchQueue.getSpecific(key: key.value) ?? "elsewhere") }
      DispatchQueue.main.async { log.add("main \(MainThread.isCurrent)") }
      await timeline.settle()
      blocking { DispatchQueue.main.sync { log.stamp("sync") } }
    }
    #expect(log.lines == ["app", "main true", "0 s sync"])
  }

  @Test func aMockThatIsMadeInsideJoinsTheTimeline() async throws {
    try await Simulation.run { timeline in
      let center = await Task.detached { MockNotificationCenter() }.value
      center.post(name: .init("later"), after: .seconds(60))
      try await NotificationRecorder(.init("later"), on: center).nextPost()
      #expect(timeline.elapsed == .seconds(60))
    }
  }

  @Test func aFailureFromADetachedTaskLandsInTheTest() async {
    await withKnownIssue {
      try await Simulation.run { _ in
        await Task.detached { MethodStub<Void, Void>().expectCalled() }.value
      }
    }
  }

  @Test func whatTheSimulationDoesNotMoveGetsAHint() async throws {
    let capture = FailureCapture()
    try await FailureCapture.$current.withValue(capture) {
      try await Simulation.run { _ in
        let timeline = Timeline()
        try await timeline.run { try await timeline.clock.sleep(for: .seconds(5)) }
        #expect(timeline.elapsed == .seconds(5))

      }
    }
    let hints = [
      "This Timeline was made inside a simulation, whose sleeps and dates it does not move. Use "
        + "Simulation.timeline."
    ]
    #expect(capture.hints.map(\.message) == hints && capture.failures.isEmpty)
  }

  @Test func uuidsOfTestsThatRunSideBySideDiffer() async throws {
    let (first, second) = try await (Simulation.run { _ in UUID() }, Simulation.run { _ in UUID() })
    #expect(first != second)
  }

  @Test func theTimelineIsNotThereOutsideASimulation() {
    failures { _ = Simulation.timeline }.expectOne(
      """
      Simulation.timeline was used outside a simulation.

      Add the trait .simulated to the test, or use it inside Simulation.run { … }.
      """, line: #line - 6)
  }

  #if compiler(>=6.1)
    @Suite(.simulated) struct WithTheTrait {
      let start = Date()

      @Test(.simulated, arguments: [1, 3600]) func theInitializerRunsInside(seconds: Int)
        async throws
      {
        try await Task.sleep(for: .seconds(seconds))
        #expect(start == Timeline.defaultStart && Simulation.timeline.elapsed == .seconds(seconds))
      }
    }
  #endif
}
