import Foundation
import TestSupport
import Testing
import TimerMocks

struct TimelineTimerSchedulerTests {
  private let timeline = Timeline()
  private let fired = spy(of: Duration.self)

  @Test(arguments: TimerOrigin.allCases) func firesExactlyOnTime(origin: TimerOrigin) {
    let timer = origin.start(on: timeline, seconds: 10, fired)
    #expect(timer.fireDate == timeline.now + 10)
    timeline.advance(by: .seconds(10) - .nanoseconds(1))
    #expect(fired.calls.isEmpty)
    timeline.runUntilIdle()
    #expect(fired.calls == [.seconds(10)])
    #expect(!timer.isValid)
  }

  @Test(arguments: TimerOrigin.allCases) func repeatsUntilInvalidated(origin: TimerOrigin) {
    let timer = origin.start(on: timeline, seconds: 2, repeats: true, fired)
    timeline.timerScheduler.add(timer, forMode: .default)
    timeline.advance(by: .seconds(5))
    #expect(timer.fireDate == timeline.now + 1)
    timer.invalidate()
    timeline.runUntilIdle()
    #expect(fired.calls == [.seconds(2), .seconds(4)])
    #expect(timeline.elapsed == .seconds(5))
  }

  @Test(arguments: TimerOrigin.allCases, [-7, 5])
  func followsAMovedFireDate(origin: TimerOrigin, shift: Int) {
    let timer = origin.start(on: timeline, seconds: 10, repeats: true, fired)
    timeline.advance(by: .seconds(1))
    timer.fireDate += TimeInterval(shift)
    timeline.advance(to: .seconds(20 + shift))
    #expect(fired.calls == [.seconds(10 + shift), .seconds(20 + shift)])
  }

  @Test(arguments: TimerOrigin.allCases) func followsAFireDateFromTheRealClock(origin: TimerOrigin)
  {
    let timer = origin.start(on: timeline, seconds: 10, fired)
    timeline.advance(by: .seconds(1))
    let start = Date()
    timer.fireDate = start + 1000
    timeline.runUntilIdle()
    let lag = Duration.seconds(-start.timeIntervalSinceNow)
    #expect(fired.calls == [timeline.elapsed])
    #expect((.seconds(1001) - lag ... .seconds(1001)).contains(timeline.elapsed))
  }

  @Test(arguments: TimerOrigin.allCases) func pausesAndResumes(origin: TimerOrigin) {
    let timer = origin.start(on: timeline, seconds: 10, fired)
    timer.fireDate = .distantFuture
    #expect(timeline.pendingCount == 1)
    timeline.advance(by: .seconds(60))
    timer.fireDate = .distantPast
    timeline.advance(by: .zero)
    #expect(fired.calls == [.seconds(60)])
  }

  @Test func aTimerMayBeAddedPaused() {
    let timer = bareTimer(at: .distantFuture) {}
    timeline.timerScheduler.add(timer, forMode: .default)
    #expect(timeline.pendingCount == 1)
    timer.fireDate = timeline.now + 3
    timeline.runUntilIdle()
    #expect(timeline.transcript.description == "3 s  timer     timer fired")
  }

  @Test(arguments: TimerOrigin.allCases) func anEventCanStopATimerDueWithIt(origin: TimerOrigin) {
    var timers: [Timer] = []
    timeline.schedule(after: .seconds(1)) {
      timers[0].invalidate()
      timers[1].fireDate += 1
    }
    timers = (1...2).map { _ in origin.start(on: timeline, seconds: 1, fired) }
    timeline.runUntilIdle()
    #expect(fired.calls == [.seconds(2)])
    #expect(timeline.transcript.entries.map(\.text) == ["scheduled work", "1 s timer fired"])
  }

  @Test(arguments: [(5.0, 7), (-5, 4)])
  func anActionMayPutItsOwnTimerOffButNotBack(shift: TimeInterval, second: Int) {
    var timer: Timer?
    timer = timeline.timerScheduler.schedule(every: .seconds(2)) {
      fired(timeline.elapsed)
      if fired.calls.count == 1 { timer?.fireDate += shift } else { timer?.invalidate() }
    }
    timeline.runUntilIdle()
    #expect(fired.calls == [.seconds(2), .seconds(second)])
  }

  @Test(arguments: TimerOrigin.allCases) func firingByHandEndsOnlyAOneShot(origin: TimerOrigin) {
    origin.start(on: timeline, seconds: 1, fired).fire()
    origin.start(on: timeline, seconds: 2, repeats: true, fired).fire()
    timeline.advance(by: .seconds(3))
    #expect(fired.calls == [.zero, .zero, .seconds(2)])
  }

  @Test(arguments: TimerOrigin.allCases) func theWallClockDoesNotMoveTimers(origin: TimerOrigin) {
    _ = origin.start(on: timeline, seconds: 10, fired)
    timeline.setDate(timeline.now + 3600)
    timeline.runUntilIdle()
    #expect(fired.calls == [.seconds(10)])
  }

  @Test func intervalsDoNotDrift() {
    let interval = Duration.nanoseconds(333_333_333)
    timeline.timerScheduler.schedule(every: interval, tolerance: .seconds(1)) {
      fired(timeline.elapsed)
    }
    timeline.advance(by: .seconds(100))
    #expect(fired.calls == (1...300).map { interval * $0 })
  }

  @Test func anInvalidTimerIsIgnored() {
    let timer = bareTimer(at: timeline.now)
    timer.invalidate()
    timeline.timerScheduler.add(timer, forMode: .default)
    #expect(timeline.pendingCount == 0)
  }

  @Test func aTimerFromTheMainActorFiresThereWhoeverAdvances() async {
    let isOnMain = spy(of: Bool.self)
    await MainActor.run {
      _ = timeline.timerScheduler.schedule(every: .seconds(1)) { isOnMain(MainThread.isCurrent) }
    }
    await timeline.advance(by: .seconds(2))
    #expect(isOnMain.calls == [true, true])
  }

  #if !canImport(Darwin)
    @Test func invalidatingReleasesTheAction() {
      weak var captured: Captured?
      func start() -> Timer {
        let object = Captured()
        captured = object
        return timeline.timerScheduler.schedule(every: .seconds(1)) { _ = object }
      }
      let timer = start()
      #expect(captured != nil)
      timer.invalidate()
      #expect(captured == nil)
    }
  #endif

  @Test func aTimelineWhoseTimersHaveEndedIsReleased() {
    weak var released: Timeline?
    do {
      let timeline = Timeline()
      released = timeline
      timeline.timerScheduler.schedule(after: .seconds(1)) {}
      timeline.timerScheduler.add(bareTimer(at: timeline.now), forMode: .default)
      timeline.runUntilIdle()
    }
    #expect(released == nil)
  }

  @Test func aLeakedTimerIsListedWithItsLine() {
    let line = #line + 3
    let found = failures {
      let timeline = Timeline()
      timeline.timerScheduler.schedule(every: .seconds(2)) {}
      timeline.timerScheduler.add(bareTimer(at: timeline.now + 9), forMode: .default)
      timeline.advance(by: .seconds(3))
      timeline.expectNothingScheduled()
    }
    found.expectOne(
      """
      Expected nothing to be scheduled at 3 s, but 2 events are pending.

      Pending:
        4 s  timer     repeating 2 s timer (TimelineTimerSchedulerTests.swift:\(line))
        9 s  timer     9 s timer

      Transcript:
        2 s  timer     repeating 2 s timer fired

      Invalidate the timer or cancel the task when its owner is done, or let it finish first.
      """, line: line + 3)
  }

  @Test func aBareTimerWithAHugeIntervalFailsWhereTheTimelineWasMade() {
    let timer = bareTimer(at: Date(), every: .infinity)
    let line = #line + 1
    let found = failures { Timeline().timerScheduler.add(timer, forMode: .default) }
    found.expectOne(
      "The timer's interval is too long: 1e+15 s. Pass at most 100 years.", line: line)
    #expect(!timer.isValid)
  }

  @Test(arguments: 1...20 as ClosedRange<UInt64>) func agreesWithASimpleModel(seed: UInt64) {
    var random = SeededGenerator(seed: seed)
    var model: [(timer: Timer, due: Int?, interval: Int?, fired: MethodStub<Duration, Void>)] = []
    var expected: [[Duration]] = []
    var paused: Set<Int> = []
    var now = 0
    for _ in 1...40 {
      let seconds = Int.random(in: 1...6, using: &random)
      let index = model.indices.randomElement(using: &random)
      switch (Int.random(in: 0..<6, using: &random), index) {
      case (0, let index?):
        model[index].timer.invalidate()
        model[index].due = nil
        paused.remove(index)
      case (1, let index?) where model[index].timer.isValid:
        model[index].timer.fireDate = seconds == 6 ? .distantFuture : timeline.now + Double(seconds)
        model[index].due = seconds == 6 ? nil : now + seconds
        if seconds == 6 { paused.insert(index) } else { paused.remove(index) }
      case (2, _), (3, _):
        let (repeats, fired) = (Bool.random(using: &random), spy(of: Duration.self))
        let origin: TimerOrigin = Bool.random(using: &random) ? .add : .schedule
        let timer = origin.start(on: timeline, seconds: seconds, repeats: repeats, fired)
        model.append((timer, now + seconds, repeats ? seconds : nil, fired))
        expected.append([])
      default:
        now += seconds
        timeline.advance(by: .seconds(seconds))
        for index in model.indices {
          while let due = model[index].due, due <= now {
            expected[index].append(.seconds(due))
            model[index].due = model[index].interval.map { due + $0 }
          }
        }
      }
    }
    #expect(model.map(\.fired.calls) == expected)
    #expect(timeline.pendingCount == model.compactMap(\.due).count + paused.count)
  }
}
