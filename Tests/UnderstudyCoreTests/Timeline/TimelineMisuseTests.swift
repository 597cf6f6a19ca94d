import Foundation
import TestSupport
import Testing

@Suite struct TimelineMisuseTests {
  @Test(arguments: [
    (Duration.seconds(-1), "is negative: -1 s. Pass zero or more."),
    (.seconds(Int64.max) * 10, "is too long: 9.22e+19 s. Pass at most 100 years."),
  ])
  func aBadDurationFailsAtTheCallersLine(duration: Duration, complaint: String) {
    let found = failures {
      let timeline = Timeline()
      timeline.schedule(after: duration) {}.cancel()
      timeline.advance(by: duration)
      timeline.schedule(after: duration...duration) {}
      #expect(timeline.elapsed == .zero && timeline.pendingCount == 0)
    }
    #expect(found.map(\.line) == [#line - 5, #line - 4, #line - 3])
    #expect(
      found.map(\.message)
        == ["delay", "duration to advance by", "delay"].map { "The \($0) \(complaint)" })
  }

  @Test func aNegativeLimitIsRefusedAndAHugeOneIsNot() {
    let found = failures {
      let timeline = Timeline(limits: .init(stuck: .seconds(-1)))
      timeline.limits.busy = .seconds(-1)
      timeline.limits.events = -1
      #expect(timeline.limits == Timeline.Limits())
      timeline.limits = .init(stuck: .seconds(Int64.max), busy: .seconds(Int64.max), events: .max)
    }
    #expect(found.map(\.line) == Array(repeating: #line - 6, count: 3))
    #expect(
      found.map(\.message)
        == ["stuck", "busy", "events"].map {
          "The timeline's limit \"\($0)\" is negative. Pass zero or more."
        })
  }

  @Test func timeCannotGoBackOrPastItsEnd() {
    let found = failures {
      let timeline = Timeline()
      timeline.advance(by: .seconds(5))
      timeline.advance(to: .seconds(2))
      timeline.advance(to: .seconds(7_000_000_000))
      timeline.setDate(Date(timeIntervalSince1970: .nan))
      #expect(Timeline(start: Date(timeIntervalSince1970: .nan)).now == Timeline.defaultStart)
    }
    #expect(
      found.map(\.message) == [
        "Cannot advance to 2 s: the timeline is already at 5 s. To turn the wall clock back, use setDate(_:).",
        "Cannot advance to 7000000000 s: a timeline lasts 200 years.",
        "The date is not finite. Pass a real date.",
        "The date is not finite. Pass a real date.",
      ])
  }

  @Test(arguments: [1e12, -1e12, .nan, .infinity])
  func aDateOutOfReachFailsOnce(seconds: Double) {
    #expect(failures { Timeline().advance(to: Date(timeIntervalSince1970: seconds)) }.count == 1)
  }

  @Test func aLeakIsListedWithItsLine() {
    let line = #line + 4
    let found = failures {
      let timeline = Timeline()
      timeline.schedule(after: .seconds(1), label: "save") {}
      timeline.schedule(after: .seconds(30), label: "refresh") {}
      timeline.advance(by: .seconds(2))
      timeline.expectNothingScheduled()
    }
    #expect(found.map(\.line) == [line + 2])
    #expect(
      found.first?.message == """
        Expected nothing to be scheduled at 2 s, but 1 event is pending.

        Pending:
          30 s  event     refresh (TimelineMisuseTests.swift:\(line))

        Transcript:
          1 s  event     save

        Invalidate the timer or cancel the task when its owner is done, or let it finish first.
        """)
  }

  @Test func longListsAreCut() {
    let found = failures {
      let timeline = Timeline()
      for second in 1...30 { timeline.schedule(after: .seconds(second), label: "\(second)") {} }
      timeline.advance(by: .seconds(15))
      timeline.expectNothingScheduled()
    }
    #expect(
      found.first?.message.contains("\n  and 5 more\n\nLast 10 of 15 events:\n   6 s") == true)
  }

  @Test(arguments: [["tick"], ["sent", "answered"]]) func eventsThatRepeatAreFolded(
    _ cycle: [String]
  ) {
    let timeline = Timeline()
    timeline.note("start")
    for _ in 1...100 {
      timeline.advance(by: .seconds(1))
      cycle.forEach(timeline.note)
    }
    timeline.note("end")
    let subject = cycle.count == 1 ? "that event repeats" : "those 2 events repeat"
    #expect(
      timeline.transcript.ending()?.split(separator: "\n").map(String.init)
        == ["Transcript:", "    0 s  event     start"] + cycle.map { "    1 s  event     \($0)" }
        + ["  (\(subject) 99 more times, until 100 s)", "  100 s  event     end"])
  }

  @Test func anEndlessRepeatFailsRunUntilIdle() {
    let found = failures { repeating(every: .seconds(1)).runUntilIdle() }
    #expect(
      found.map(\.message) == [
        """
        The timeline never goes idle: more than 2 events fired, and they keep coming.

        Pending:
          5 s  event     poll (Poller.swift:7)

        Transcript:
          1 s  event     poll
          2 s  event     poll
          3 s  event     poll
          4 s  event     poll

        Stop what repeats, or use advance(by:). If it does end, raise timeline.limits.events.
        """
      ])
  }

  @Test func aRepeatWithNoDelayFailsAdvance() {
    let found = failures { repeating(every: .zero).advance(by: .seconds(1)) }
    #expect(
      found.headlines == ["Time cannot move past 0 s: more than 2 events fired at that instant."])
  }

  @Test func advanceOutlastsTheEventLimitButNotTheTimeLimitToo() {
    #expect(failures { repeating(every: .seconds(1)).advance(by: .seconds(100)) }.isEmpty)
    let found = failures {
      let timeline = repeating(every: .nanoseconds(1))
      timeline.limits.busy = .zero
      timeline.advance(by: .seconds(100))
    }
    #expect(found.headlines == ["The timeline was still firing repeats after 0 s of real time."])
  }

  @Test func earlierAndFiniteEventsAreNoEndlessRepeat() {
    let timeline = Timeline(limits: .init(events: 2))
    let context = MockContext(kind: .location, of: timeline)
    for _ in 0..<5 {
      timeline.schedule(after: .zero) {
        context.schedule(after: .seconds(1), label: "fix", options: .finite) {}
      }
    }
    timeline.runUntilIdle()
    #expect(timeline.transcript.entries.count == 10)
  }

  @Test func advancingFromWithinEventsCannotOverflowTheStack() {
    let found = failures {
      let timeline = Timeline()
      func nest() {
        timeline.schedule(after: .seconds(1)) { if timeline.elapsed < .seconds(65) { nest() } }
        timeline.advance(by: .seconds(1))
      }
      nest()
    }
    #expect(found.count == 1)
    #expect(found.first?.message.hasPrefix("Events advance the timeline from within each") == true)
  }

  private func repeating(every interval: Duration) -> Timeline {
    let timeline = Timeline(limits: .init(events: 2))
    func poll() {
      timeline.schedule(after: interval, label: "poll", fileID: "App/Poller.swift", line: 7, poll)
    }
    poll()
    return timeline
  }
}
