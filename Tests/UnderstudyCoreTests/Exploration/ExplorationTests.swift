import Foundation
import TestSupport
import Testing

/// Two lookups race, a third is noise, and the test wrongly expects the first to land first.
func raceTwoLookups(on timeline: Timeline) async -> [String] {
  let landed = MethodStub<String, Void>()
  timeline.schedule(after: .milliseconds(10) ... .seconds(2), label: "old") { landed("old") }
  timeline.schedule(after: .milliseconds(500) ... .seconds(2), label: "new") { landed("new") }
  timeline.schedule(after: .seconds(3) ... .seconds(4), label: "noise") {}
  await timeline.runUntilIdle()
  return landed.calls
}

@Suite struct ExplorationTests {
  @Test func aFailureIsShrunkAndReportedOnceAtItsLine() async throws {
    let issues = MethodStub<Issue, Bool>(returning: true)
    var result: Exploration?
    let line = #line + 4
    await withKnownIssue {
      result = await Timeline.explore(runs: 50) { timeline in
        let last = await raceTwoLookups(on: timeline).last
        #expect(last == "new", "The old result won.")
      }
    } matching: {
      issues($0)
    }
    let (runs, seed) = (try #require(result).runs, try #require(result?.failure).seed)
    #expect(issues.calls.map(\.sourceLocation?.line) == [line])
    #expect(
      issues.calls.first?.comments.first?.rawValue == """
        Expectation failed: (last → "old") == "new"
        The old result won.

        Found in run \(runs) of 50, with seed \(seed).

        It takes 1 departure from the plain run:
          1. delay of old: 0.501 s instead of 0.01 s

        Transcript:
            0.5 s  event     new
          0.501 s  event     old
              3 s  event     noise

        To replay it, call Timeline.explore(seed: \(seed)) or set UNDERSTUDY_SEED=\(seed).
        """)
  }

  @Test func aSeedReplaysItsRun() async {
    var seen: [UInt64: Transcript] = [:]
    let result = await Timeline.explore(runs: 8) { timeline in
      _ = await raceTwoLookups(on: timeline)
      seen[timeline.seed] = timeline.transcript
    }
    #expect(result.runs == 8 && result.failure == nil)
    #expect(Set(seen.values.map(\.description)).count == 8)
    for (seed, transcript) in seen {
      await Timeline.explore(seed: seed) { timeline in
        _ = await raceTwoLookups(on: timeline)
        #expect(timeline.transcript == transcript)
      }
    }
  }

  /// Users keep seeds in their tests, so what a seed means must not change.
  @Test func aSeedMeansTheSameOnEveryPlatform() async {
    var times: [Duration] = []
    await Timeline.explore(seed: 42) { timeline in
      _ = await raceTwoLookups(on: timeline)
      times = timeline.transcript.entries.map(\.time)
    }
    #expect(times == [10, 874, 3844].map { .milliseconds($0) })
  }

  @Test func seedsAreFixedUnlessFreshOnesAreAskedFor() async {
    func seeds(_ seeds: Exploration.Seeds) async -> [UInt64] {
      var seen: [UInt64] = []
      await Timeline.explore(runs: 3, seeds: seeds) { seen.append($0.seed) }
      return seen
    }
    let fixed = await seeds(.fixed)
    #expect(fixed.first == 0)
    #expect(await seeds(.fixed) == fixed)
    #expect(await seeds(.fixed(base: 1)) != fixed)
    #expect(await seeds(.fresh) != seeds(.fresh))
  }

  @MainActor @Test func tiesAreExploredSaveWhereOrderIsGuaranteed() async {
    var orders: Set<String> = []
    await Timeline.explore(runs: 30) { timeline in
      let queue = MockContext(kind: .dispatch, of: timeline)
      queue.schedule(after: .seconds(1), label: "a", options: .inOrder) {}
      queue.schedule(after: .seconds(1), label: "b", options: .inOrder) {}
      timeline.schedule(after: .seconds(1), label: "x") {}
      await timeline.runUntilIdle()
      orders.insert(timeline.transcript.entries.map(\.text).joined())
    }
    #expect(orders == ["abx", "axb", "xab"])
  }

  @Test func aSleeperMayBeLateWithinItsTolerance() async {
    var wakes: Set<Duration> = []
    await Timeline.explore(runs: 20) { timeline in
      try await timeline.clock.sleep(for: .seconds(5), tolerance: .seconds(1))
      wakes.insert(timeline.elapsed)
    }
    #expect(wakes.count > 5)
    #expect(wakes.min() == .seconds(5) && wakes.allSatisfy { $0 <= .seconds(6) })
  }

  @Test func drawsWithOneLabelDifferAndIgnoreOtherLabels() async {
    var draws: [[Int]] = []
    for hasNoise in [false, true] {
      await Timeline.explore(seed: 9) { timeline in
        if hasNoise { _ = timeline.random(in: 0...1_000_000, label: "noise") }
        draws.append((0..<3).map { _ in timeline.random(in: 0...1_000_000) })
      }
    }
    #expect(draws.map { Set($0).count } == [3, 3])
    #expect(draws.first == draws.last)
  }

  @Test func drawsArePlainOutsideExploration() {
    let timeline = Timeline()
    var (generator, plain) = (timeline.makeGenerator(), SeededGenerator(seed: 0))
    #expect(generator.next() == plain.next())
    #expect(timeline.random(in: 3...9) == 3)
    #expect(timeline.random(in: .seconds(1) ... .seconds(2)) == .seconds(1))
    #expect(!timeline.chance(1) && timeline.seed == 0)
  }

  @Test func aThrownErrorFailsTheRunAndTheUsersDrawsShrink() async {
    struct Overflow: Error {}
    var result: Exploration?
    let found = await failures {
      result = await Timeline.explore { timeline in
        _ = timeline.makeGenerator()
        _ = timeline.random(in: .min ... .max, label: "noise")
        _ = timeline.random(in: .zero ... .seconds(1))
        let items = timeline.random(in: -5...1000, label: "items")
        if timeline.chance(0.5, label: "offline"), items >= 77 { throw Overflow() }
      }
    }
    #expect(found.headlines == ["Caught error: Overflow()"])
    #expect(result?.failure?.departures == ["items: 77 instead of -5", "offline: happened"])
  }

  @Test func shrinkingKeepsToTheFailureThatWasFound() async {
    var result: Exploration?
    _ = await failures {
      result = await Timeline.explore(seed: 1) { timeline in
        let size = timeline.random(in: 0...1_000_000)
        try #require(size < 10, "large")
        #expect(size < 1, "small")
      }
    }
    #expect(result?.failure?.departures == ["random number: 10 instead of 0"])
  }

  @Test func aMocksFailureInThePlainRunNeedsNoDeparture() async {
    let found = await failures {
      await Timeline.explore { _ in
        MethodStub<Int, Void>().expectCalled(with: 1)
        Issue.record("another")
      }
    }
    #expect(found.map(\.line) == [#line - 4])
    #expect(
      found.first?.message.hasSuffix(
        """
        Found in run 1 of 100, with seed 0. That run had 1 later failure.

        It fails with no departure from the plain run.

        To replay it, call Timeline.explore(seed: 0) or set UNDERSTUDY_SEED=0.
        """) == true)
  }

  @Test func aMockThatOutlivesItsRunStillFailsTheTest() async {
    var kept: MethodStub<Void, Void>?
    let found = await failures {
      await Timeline.explore(runs: 1) { _ in kept = MethodStub(fileID: "App/A.swift", line: 2) }
      kept?.expectCalled()
    }
    #expect(
      found.headlines == [
        "The method stub made at A.swift:2 has outlived the explored run that made it.",
        "Expected the stub to be called once, but it was never called.",
      ])
  }

  @Test func aKnownIssueInsideARunIsNoFailure() async {
    let result = await Timeline.explore(runs: 2) { _ in withKnownIssue { Issue.record("known") } }
    #expect(result.failure == nil)
  }

  @Test func aTestThatPassesOnASecondTryIsReportedAsNotRepeatable() async {
    var count = 0
    let found = await failures {
      await Timeline.explore(seed: 7) { _ in
        count += 1
        if count == 1 { Issue.record("first time only") }
      }
    }
    #expect(
      found.map(\.message) == [
        """
        The test is not repeatable: runs with seed 7 differ, so the failure was not shrunk.

        Found in run 1 of 1, with seed 7. It failed with: first time only

        Another run passed.

        Likely causes are state that outlasts a run, such as a static var, the order of a Set or a \
        Dictionary, real time, and threads that race.
        Make everything inside the closure, sort what you loop over, and draw random values from the timeline.
        """
      ])
  }

  @Test func transcriptsThatDifferAreShownWhereTheyPart() async {
    var count = 0
    var result: Exploration?
    let found = await failures {
      result = await Timeline.explore(seed: 7) { timeline in
        count += 1
        timeline.note("run \(count)")
        Issue.record("always")
      }
    }
    #expect(result?.failure?.isRepeatable == false)
    #expect(
      found.first?.message.contains(
        "one run:  0 s  event     run 1\n  another:  0 s  event     run 2") == true)
  }

  @Test func aDeadlockIsFoundAndShrunk() async {
    var result: Exploration?
    let found = await failures {
      result = await Timeline.explore(limits: .init(stuck: .milliseconds(5))) { timeline in
        if timeline.chance(0.5, label: "lost reply") { _ = await Wait<Void>().outcome() }
      }
    }
    #expect(found.headlines.map { $0.hasPrefix("The timeline is stuck at 0 s") } == [true])
    #expect(result?.failure?.departures == ["lost reply: happened"])
  }

  @Test func whatARunLeavesBehindIsReleased() async {
    final class Model: Sendable {}
    weak var sleeping: Model?
    weak var lastTimeline: Timeline?
    await Timeline.explore(runs: 2) { timeline in
      let model = Model()
      (sleeping, lastTimeline) = (model, timeline)
      Task {
        defer { withExtendedLifetime(model) {} }
        try await timeline.clock.sleep(for: .seconds(1))
      }
      timeline.schedule(after: .seconds(9)) { timeline.note("cycle") }
      await timeline.settle()
    }
    await Timeline().settle()
    #expect(sleeping == nil && lastTimeline == nil)
  }

  @Test func aCancelledExplorationStopsWithoutAFailure() async {
    let result = await Task {
      withUnsafeCurrentTask { $0?.cancel() }
      return await Timeline.explore { try await $0.clock.sleep(for: .seconds(1)) }
    }.value
    #expect(result.runs == 0 && result.failure == nil)
  }

  @Test func misuseFailsTheTest() async {
    let found = await failures {
      await Timeline.explore(runs: 0) { _ in }
      _ = Timeline().chance(.nan)
    }
    #expect(
      found.map(\.message) == [
        "The number of runs is 0. Pass one or more.",
        "The probability is nan. Pass a number from 0 to 1.",
      ])
  }
}
