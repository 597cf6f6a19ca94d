import Foundation
import TestSupport
import Testing

@testable import UnderstudyCore

@Suite struct WaitTests {
  @Test func aWaitEndsOnce() async throws {
    let wait = Wait<Int>()
    let seen = MethodStub<String, Void>()
    wait.whenEnded { seen("\($0)") }
    #expect([wait.answer(1), wait.answer(2)] == [true, false])
    wait.cancel()
    #expect(try await wait.outcome().get() == 1)
    #expect(try wait.block().get() == 1)
    seen.expectCalls(["answered(1)"])
  }

  @Test func cancellingTheTaskCancelsTheWait() async {
    let wait = Wait<Int>()
    let task = Task { try await wait.outcome().get() }
    task.cancel()
    await #expect(throws: CancellationError.self) { try await task.value }
    #expect(!wait.answer(1))
  }

  @Test func onlyABusyLimitThatWasSetCountsOtherTestsWork() {
    var limits = Timeline.Limits(stuck: .seconds(1))
    #expect(!limits.isBusySet && !Timeline.Limits().isBusySet)
    #expect(Timeline.Limits(busy: .seconds(30)).isBusySet)
    #expect(Timeline.Limits(busy: .seconds(30)) != Timeline.Limits())
    limits.busy = .seconds(30)
    #expect(limits.isBusySet)
    #expect(Timeline().runtime.timeouts.sharedWorkLimit == .seconds(3600))
    #expect(Timeline(limits: limits).runtime.timeouts.sharedWorkLimit == .seconds(30))
  }
}

@Suite struct CountdownTests {
  private func causes(_ terms: Countdown.Terms, _ steps: [(Int, Countdown.Activity)])
    -> [WaitTimeout.Cause?]
  {
    var countdown = Countdown(progress: 0)
    return steps.map { countdown.count(.seconds($0), as: $1, on: terms)?.cause }
  }

  @Test func aWaitForAnAnswerCountsOnlyTimeAtRest() {
    let terms = Countdown.Terms(idle: .seconds(10), busy: .seconds(3600), blocking: .seconds(10))
    let steps: [(Int, Countdown.Activity)] = [
      (9, .idle), (900, .busy(.running)), (900, .busy(.mainQueueBlocked)),
      (900, .busy(.poolBlocked)), (1, .idle),
    ]
    #expect(causes(terms, steps) == [nil, nil, nil, nil, .noAnswer])
    #expect(causes(terms, [(3600, .busy(.running))]) == [.busy(.running)])
    #expect(causes(terms, [(10, .blockedByThisWait(.poolBlocked))]) == [.blocking(.poolBlocked)])
  }

  @Test func aShortBusyLimitLeavesAWaitTheTimeThatItAskedFor() {
    let terms = Countdown.Terms(idle: .seconds(10), busy: .seconds(1))
    #expect(causes(terms, [(9, .busy(.running)), (1, .busy(.running))]) == [nil, .busy(.running)])
  }

  @Test func progressStartsTheCountAgainAndAPauseStopsIt() {
    var countdown = Countdown(progress: 0)
    let isGivenUp = [0, 1, 1, nil, nil, nil, 1, 1, 1].map { progress in
      countdown.count(.seconds(6), as: .idle, on: .init(idle: .seconds(10), progress: progress))
        != nil
    }
    #expect(isGivenUp.firstIndex(of: true) == 8)
  }
}
