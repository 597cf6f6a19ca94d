import Foundation
import TestSupport
import TestWorkloads
import Testing

@Suite struct AwaitingTests {
  let timeline = Timeline()
  let done = MethodStub<Void, Void>()

  private func startTicker(_ workload: Workload? = nil) -> Task<Void, any Error> {
    Task {
      while true {
        try await timeline.clock.sleep(for: .seconds(1))
        await workload?.perform()
        done()
      }
    }
  }

  @Test func aTickerTicksOncePerSecond() async {
    let ticker = startTicker()
    await timeline.advance(by: .seconds(200))
    #expect(done.calls.count == 200)
    ticker.cancel()
    timeline.expectNothingScheduled()
  }

  @Test(arguments: Workload.allCases)
  func timeWaitsForWokenWork(_ workload: Workload) async {
    let ticker = startTicker(workload)
    defer { ticker.cancel() }
    for second in 1...3 {
      await timeline.advance(by: .seconds(1))
      #expect(done.calls.count == second)
    }
  }

  @MainActor @Test(arguments: Workload.allCases)
  func timeWaitsForWokenWorkOnTheMainActor(_ workload: Workload) async {
    let ticker = startTicker(workload)
    defer { ticker.cancel() }
    await timeline.advance(to: .seconds(1))
    await timeline.advance(to: Timeline.defaultStart + 2)
    await timeline.advance(to: timeline.clock.now.advanced(by: .seconds(1)))
    #expect(done.calls.count == 3)
  }

  @Test(arguments: Blockage.allCases)
  func timeWaitsForWorkThatIsQueuedBehindABlockedNeighbour(_ blockage: Blockage) async {
    timeline.schedule(after: .seconds(1)) { blockage.queueBehind { done() } }
    await timeline.advance(by: .seconds(1))
    #expect(done.calls.count == 1)
  }

  @Test func settleFiresWhatIsDueNowAndLeavesTimeAlone() async {
    Task { timeline.schedule(after: .zero) { done() } }
    timeline.schedule(after: .nanoseconds(1)) { done() }
    await timeline.settle()
    #expect(done.calls.count == 1)
    #expect(timeline.elapsed == .zero)
  }

  @Test func anEventScheduledOnTheMainThreadFiresThere() async {
    let isOnMain = MethodStub<Bool, Void>()
    await MainActor.run {
      for second in 1...2 {
        timeline.schedule(after: .seconds(second)) { isOnMain(MainThread.isCurrent) }
      }
    }
    await timeline.advance(by: .seconds(1))
    await withCheckedContinuation { finished in
      Thread.detachNewThread {
        timeline.advance(by: .seconds(1))
        finished.resume()
      }
    }
    #expect(isOnMain.calls == [true, true])
  }

  @Test func runJumpsOverAnHourOfBackOff() async throws {
    final class Model { var attempts = 0 }
    let model = Model()
    timeline.schedule(after: .seconds(5000)) { done() }
    let result = try await timeline.run {
      for exponent in 0..<12 {
        try await timeline.clock.sleep(for: .seconds(1 << exponent))
        model.attempts += 1
      }
      return model
    }
    #expect(result === model && model.attempts == 12)
    #expect(timeline.elapsed == .seconds(4095))
    #expect(done.calls.isEmpty)
  }

  @MainActor @Test func runKeepsTheBodyOnItsActorAndPassesOnItsError() async {
    await #expect(throws: CocoaError(.fileNoSuchFile)) {
      try await timeline.run {
        try await timeline.clock.sleep(for: .seconds(1))
        #expect(MainThread.isCurrent)
        throw CocoaError(.fileNoSuchFile)
      }
    }
  }

  @Test func timeDoesNotJumpUnderAnAdvanceInsideRun() async throws {
    let ticker = startTicker()
    defer { ticker.cancel() }
    try await timeline.run {
      for second in 1...10 {
        await timeline.advance(by: .seconds(1))
        await timeline.settle()
        #expect(done.calls.count == second)
      }
    }
  }

  @Test func twoRunsShareOneTimeline() async throws {
    @Sendable func wake(after seconds: Int) async throws -> Duration {
      try await timeline.run {
        try await timeline.clock.sleep(until: .init(offset: .seconds(seconds)))
        return timeline.elapsed
      }
    }
    async let first = wake(after: 7)
    async let second = wake(after: 3)
    #expect(try await [first, second] == [.seconds(7), .seconds(3)])
  }

  /// Real time is the subject here.
  @Test func runWaitsForRealWorkWhenNothingIsScheduled() async throws {
    try await timeline.run {
      try await Task.sleep(for: .milliseconds(20))
      try await timeline.clock.sleep(for: .seconds(1))
    }
    #expect(timeline.elapsed == .seconds(1))
  }

  /// Real time is the subject here.
  @Test func aHoldKeepsTimeFromJumpingOverRealWork() async {
    let release = MockContext(kind: .network, of: timeline).holdTime(for: "a recording")
    timeline.schedule(after: .seconds(1), label: "timeout") {}
    MockContext("mock", kind: .network, timeline: nil, at: CallSite(#fileID, #filePath, #line))
      .schedule(after: .milliseconds(20), label: "real") {
        timeline.note("answer")
        release()
      }
    await timeline.runUntilIdle()
    #expect(timeline.transcript.entries.map(\.text) == ["answer", "timeout"])
  }
}
