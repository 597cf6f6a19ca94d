import Foundation
import TestSupport
import Testing

@Suite struct TimelineTests {
  let timeline = Timeline()
  let fired = MethodStub<String, Void>()

  @Test func startsAtAFixedDate() {
    #expect(timeline.now == Date(timeIntervalSince1970: 1_735_689_600))
    #expect(timeline.elapsed == .zero)
    #expect(Timeline(start: .distantPast).now == .distantPast)
  }

  @Test func eventsFireInOrderOfTimeThenOfScheduling() {
    timeline.schedule(after: .seconds(2)) { fired("late") }
    timeline.schedule(after: .seconds(1)) { fired("save") }
    timeline.schedule(after: .seconds(1)) { fired("sync") }

    timeline.advance(by: .seconds(1) - .nanoseconds(1))
    #expect(fired.calls.isEmpty)
    timeline.advance(by: .seconds(5))
    #expect(fired.calls == ["save", "sync", "late"])
  }

  @Test func anActionSeesItsOwnTime() {
    timeline.schedule(after: .seconds(2)) {
      fired("\(timeline.elapsed) \(timeline.now.timeIntervalSince(Timeline.defaultStart))")
    }
    timeline.advance(by: .seconds(5))
    #expect(fired.calls == ["2.0 seconds 2.0"])
    #expect(timeline.elapsed == .seconds(5))
  }

  @Test func anEventCanCancelOneThatIsDueWithIt() {
    var second: ScheduledEvent?
    timeline.schedule(after: .seconds(1)) { second?.cancel() }
    second = timeline.schedule(after: .seconds(1)) { fired("second") }
    timeline.advance(by: .seconds(1))
    #expect(fired.calls.isEmpty)
  }

  @Test func aSpentHandleCannotCancelTheEventThatReusesItsPlace() {
    let spent = timeline.schedule(after: .zero) {}
    timeline.advance(by: .zero)
    timeline.schedule(after: .seconds(1)) { fired("next") }
    spent.cancel()
    timeline.runUntilIdle()
    #expect(fired.calls == ["next"])
  }

  @Test func releasingACancelledActionMayUseTheTimeline() {
    final class Owner {
      let onDeinit: () -> Void
      init(onDeinit: @escaping () -> Void) { self.onDeinit = onDeinit }
      deinit { onDeinit() }
    }
    let event = timeline.schedule(after: .seconds(1)) {
      [owner = Owner { timeline.note("released") }] in _ = owner
    }
    event.cancel()
    #expect(timeline.transcript.entries.map(\.text) == ["released"])
  }

  @Test func fractionsAddUpAsPeopleExpect() {
    timeline.schedule(after: .seconds(1.1)) { fired("due") }
    timeline.advance(by: .seconds(1))
    timeline.advance(by: .seconds(0.1))
    #expect(fired.calls == ["due"])

    func frame() {
      timeline.schedule(after: .seconds(1) / 60) {
        fired("frame")
        frame()
      }
    }
    frame()
    timeline.advance(by: .seconds(1))
    #expect(fired.calls.count == 61)
  }

  @Test func advancesToATimeADateOrAnInstant() {
    timeline.advance(to: .seconds(3))
    #expect(timeline.elapsed == .seconds(3))
    timeline.advance(to: Timeline.defaultStart + 4.1)
    #expect(timeline.elapsed == .milliseconds(4100))
    timeline.advance(to: timeline.clock.now.advanced(by: .seconds(1)))
    #expect(timeline.elapsed == .milliseconds(5100))
  }

  @Test func theWallClockMovesApartFromElapsedTime() {
    timeline.schedule(after: .seconds(10)) { fired("timer") }
    timeline.advance(by: .seconds(1))
    timeline.setDate(timeline.now + 3600)
    #expect(fired.calls.isEmpty)
    timeline.advance(by: .seconds(9))
    #expect(timeline.now == Timeline.defaultStart + 3610)
    #expect(timeline.elapsed == .seconds(10))
    #expect(
      timeline.transcript.description == """
         1 s  clock     date moved by 3600 s
        10 s  event     scheduled work
        """)
  }

  @Test func timeNeverGoesBackAfterAnEventAdvancedIt() {
    timeline.schedule(after: .seconds(1)) { timeline.advance(by: .seconds(5)) }
    timeline.advance(by: .seconds(2))
    #expect(timeline.elapsed == .seconds(6))
  }

  @Test func anEventThatMovesToTheMainThreadStaysInItsTest() {
    MockContext(kind: .timer, of: timeline).schedule(after: .zero, label: "", options: .onMain) {
      fired(Test.current?.name ?? "no test")
    }
    timeline.advance(by: .zero)
    #expect(fired.calls == [#function])
  }

  @Test func aRangeTakesItsLowerBound() {
    timeline.schedule(after: .seconds(2) ... .seconds(9)) {}
    timeline.runUntilIdle()
    #expect(timeline.elapsed == .seconds(2))
  }

  @Test func eventsCanBeScheduledFromManyThreads() {
    DispatchQueue.concurrentPerform(iterations: 200) { index in
      timeline.schedule(after: .seconds(index)) { fired("\(index)") }
    }
    timeline.runUntilIdle()
    #expect(fired.calls == (0..<200).map(String.init))
  }

  @Test func racingEventsAndLinesAreOrderedByKeyWithinAStep() {
    let context = MockContext(kind: .network, of: timeline)
    for key in ["page/10", "page/2", "about"] {
      context.note("\(key) sent", raceKey: key)
      context.schedule(after: .seconds(1), label: key, order: .racing(key: key)) {}
    }
    #expect(
      timeline.transcript.entries.map(\.text) == ["about sent", "page/2 sent", "page/10 sent"])
    timeline.advance(by: .zero)
    context.schedule(after: .seconds(1), label: "a later step", order: .racing(key: "a")) {}
    timeline.runUntilIdle()
    #expect(
      timeline.transcript.entries.dropFirst(3).map(\.text)
        == ["about", "page/2", "page/10", "a later step"])
  }

  @Test func aTranscriptEntryStaysOnOneLine() {
    timeline.advance(by: .milliseconds(1500))
    timeline.note("two\nlines")
    #expect(timeline.transcript.description == #"1.5 s  event     two\nlines"#)
    #expect(timeline.transcript.entries.map(\.time) == [.milliseconds(1500)])
  }

  @Test func aParticipantCanMoveItsEventsBeforeTimeDoes() {
    final class Mover: TimelineParticipant {
      let pending = Locked<(@Sendable () -> Void)?>(nil)
      func reconcile() { pending.replace(with: nil)?() }
    }
    let mover = timeline.participant { Mover() }
    #expect(timeline.participant { Mover() } === mover)
    mover.pending.replace(with: { timeline.schedule(after: .seconds(1), label: "moved") {} })
    timeline.advance(by: .seconds(5))
    #expect(timeline.transcript.description == "1 s  event     moved")
  }

  @Test func aLargeQueueKeepsItsOrderWhileEventsComeAndGo() {
    var random = SeededGenerator(seed: 1)
    var model: [(due: UInt64, id: Int, event: ScheduledEvent)] = []
    var order: [Int] = []
    var cancelled: Set<Int> = []
    for now in [0, 10, 20] as [UInt64] {
      timeline.advance(to: .seconds(now))
      for id in model.count..<model.count + (now == 20 ? 100 : 1100) {
        let delay = 1 + random.next(through: 99)
        let event = timeline.schedule(after: .seconds(delay)) { order.append(id) }
        model.append((now + delay, id, event))
      }
    }
    for entry in model where entry.due > 20 && entry.id % 4 != 0 {
      entry.event.cancel()
      cancelled.insert(entry.id)
    }
    timeline.runUntilIdle()
    let expected = model.sorted { ($0.due, $0.id) < ($1.due, $1.id) }.map(\.id)
    #expect(order == expected.filter { !cancelled.contains($0) })
  }

  /// The model is a list that is searched for the earliest event.
  @Test(arguments: 1...20 as ClosedRange<UInt64>)
  func behavesLikeASimpleModel(seed: UInt64) {
    var random = SeededGenerator(seed: seed)
    var model: [(id: Int, due: UInt64)] = []
    var handles: [ScheduledEvent] = []
    var expected: [String] = []
    var now: UInt64 = 0
    for _ in 0..<600 {
      switch random.next(through: 99) {
      case 0..<70:
        let (id, delay) = (handles.count, random.next(through: 60))
        model.append((id, now + delay))
        handles.append(
          timeline.schedule(after: .seconds(delay)) { fired("\(id) \(timeline.elapsed.readable)") })
      case 70..<92:
        // Now and then cancel many, which makes the queue rebuild itself.
        let count = random.next(through: 30) == 0 ? handles.count * 2 : min(handles.count, 1)
        for _ in 0..<count {
          let id = Int(random.next(through: UInt64(handles.count - 1)))
          handles[id].cancel()
          model.removeAll { $0.id == id }
        }
      default:
        let step = random.next(through: 4)
        now += step
        let due = model.filter { $0.due <= now }.sorted { ($0.due, $0.id) < ($1.due, $1.id) }
        expected += due.map { "\($0.id) \($0.due) s" }
        model.removeAll { $0.due <= now }
        timeline.advance(by: .seconds(step))
      }
    }
    #expect(fired.calls == expected)
    #expect(timeline.pendingCount == model.count)
  }
}
