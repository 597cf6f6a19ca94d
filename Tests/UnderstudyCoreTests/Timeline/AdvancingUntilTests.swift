import TestSupport
import Testing

@Suite struct AdvancingUntilTests {
  @MainActor private final class Model {
    var ticks = 0

    func start(on timeline: Timeline) -> Task<Void, any Error> {
      Task {
        while true {
          try await timeline.clock.sleep(for: .seconds(1))
          ticks += 1
        }
      }
    }
  }

  @MainActor @Test func itStopsAtTheFirstIdleMomentAtWhichTheConditionHolds() async {
    let (timeline, model) = (Timeline(), Model())
    let ticker = model.start(on: timeline)
    defer { ticker.cancel() }

    await timeline.advance(until: { model.ticks == 3 })
    #expect(timeline.elapsed == .seconds(3))
    await timeline.advance(until: { model.ticks >= 3 }, within: .seconds(5))
    #expect(timeline.elapsed == .seconds(3))
    await timeline.advance(
      until: { [model] in MainThread.isCurrent && model.ticks == 8 }, within: .seconds(5))
    #expect(timeline.elapsed == .seconds(8))
  }

  @Test func theConditionMayAskAnActor() async {
    let (timeline, model) = (Timeline(), Model())
    let ticker = await model.start(on: timeline)
    defer { ticker.cancel() }
    await timeline.advance(until: { await model.ticks == 2 })
    #expect(timeline.elapsed == .seconds(2))
  }

  @Test func itStopsBetweenEventsOfOneInstant() {
    let timeline = Timeline()
    var fired = 0
    for _ in 1...3 { timeline.schedule(after: .seconds(1)) { fired += 1 } }
    timeline.advance(until: { fired == 2 })
    #expect(fired == 2 && timeline.pendingCount == 1)
  }

  @Test func aConditionOnTheTimeItselfIsCheckedAtTheLimit() async {
    let timeline = Timeline()
    await timeline.advance(until: { timeline.elapsed > .seconds(4) }, within: .seconds(5))
    #expect(timeline.elapsed == .seconds(5))
  }

  @Test func whenTheLimitPassesItListsWhatWasPending() async {
    let found = await failures {
      let timeline = Timeline()
      timeline.schedule(after: .seconds(6), label: "load", line: 7) {}
      await timeline.advance(until: { false }, within: .seconds(5))
    }
    found.expectOne(
      """
      Expected the condition to hold within 5 s, but it still does not at 5 s.

      Pending:
        6 s  event     load (AdvancingUntilTests.swift:7)

      If what it waits for is pending, allow more time.
      """, line: #line - 10)
  }

  @Test func withNoEventLeftItFailsAtOnce() {
    let found = failures { Timeline().advance(until: { false }) }
    found.expectOne(
      """
      Expected the condition to hold at some time, but it does not at 0 s, and no event is left \
      to change that.

      Check that the work was started, and that what it waits for is on this timeline.
      """, line: #line - 7)
  }

  @MainActor @Test func besideAnEndlessRepeatItFailsAtTheLimitOnEvents() async {
    let found = await failures {
      let timeline = Timeline(limits: .init(events: 5))
      let ticker = Model().start(on: timeline)
      await timeline.advance(until: { false })
      ticker.cancel()
    }
    #expect(
      found.headlines == [
        "The timeline never goes idle: more than 5 events fired, and they keep coming."
      ])
  }

  @MainActor @Test func aLongSleepBesideATickerIsNoEndlessRepeat() async throws {
    let (timeline, model) = (Timeline(limits: .init(events: 10)), Model())
    let ticker = model.start(on: timeline)
    defer { ticker.cancel() }
    try await timeline.run { try await timeline.clock.sleep(for: .milliseconds(50_500)) }
    #expect(model.ticks == 50)
  }
}
