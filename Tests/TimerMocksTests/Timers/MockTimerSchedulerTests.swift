import Foundation
import TestSupport
import Testing
import TimerMocks

struct MockTimerSchedulerTests {
  private final class Ticker: Sendable {
    let scheduler = MockTimerScheduler()
    let ticks = spy(of: Void.self)
    static let line = #line + 3

    func start(hop: @escaping @Sendable (@escaping @Sendable () -> Void) -> Void = { $0() }) {
      scheduler.schedule(after: .seconds(1)) {
        self.ticks()
        hop { self.start(hop: hop) }
      }
    }
  }

  @Test func firesAtOnceAndRecordsExactDelays() {
    let scheduler = MockTimerScheduler()
    var fired: [String] = []
    let timer = scheduler.schedule(after: .seconds(10)) { fired.append("once") }
    scheduler.schedule(every: .nanoseconds(1_234_567)) { fired.append("every") }

    #expect(fired == ["once", "every"])
    #expect(scheduler.delays == [.seconds(10), .nanoseconds(1_234_567)])
    #expect(!timer.isValid)
  }

  @Test func aBareTimerFiresOnceHoweverManyModesItIsAddedFor() {
    let scheduler = MockTimerScheduler()
    let fired = spy(of: Void.self)
    let timer = bareTimer(at: .distantFuture, every: 10) { fired() }
    scheduler.add(timer, forMode: .default)
    scheduler.add(timer, forMode: .common)

    #expect(fired.calls.count == 1)
    #expect(scheduler.delays == [.longestDelay])
  }

  @Test func aBareTimersDelayIsMeasuredFromTheRealDate() {
    let scheduler = MockTimerScheduler()
    let start = Date()
    scheduler.add(bareTimer(at: start + 1000), forMode: .default)
    let lag = Duration.seconds(-start.timeIntervalSinceNow)
    #expect((.seconds(1000) - lag ... .seconds(1000)).contains(scheduler.delays[0]))
  }

  @Test func anInvalidTimerIsIgnored() {
    let scheduler = MockTimerScheduler()
    let timer = bareTimer(at: Date())
    timer.invalidate()
    scheduler.add(timer, forMode: .default)
    #expect(scheduler.delays.isEmpty)
  }

  @Test func aRepeatingTimerFiresAgainOnlyWhenAsked() {
    let scheduler = MockTimerScheduler()
    var fired = 0
    let timer = scheduler.schedule(every: .seconds(1)) { fired += 1 }
    #expect(scheduler.pendingTimers == [timer])
    scheduler.firePendingTimers()
    #expect(fired == 2)
    timer.invalidate()
    #expect(scheduler.pendingTimers.isEmpty)
  }

  @Test func anActionThatFiresPendingTimersDoesNotFireItself() {
    let scheduler = MockTimerScheduler()
    var fired = 0
    scheduler.schedule(every: .seconds(1)) {
      fired += 1
      if fired < 5 { scheduler.firePendingTimers() }
    }
    #expect(fired == 1)
  }

  @Test func aSuccessorWaits() {
    let ticker = Ticker()
    ticker.start()
    #expect(ticker.ticks.calls.count == 1)
    #expect(ticker.scheduler.delays == [.seconds(1), .seconds(1)])

    ticker.scheduler.firePendingTimers()
    #expect(ticker.ticks.calls.count == 2)
    #expect(ticker.scheduler.pendingTimers.count == 1)
  }

  @Test func aSuccessorFromATaskWaitsToo() async {
    let ticker = Ticker()
    ticker.start { next in Task { next() } }
    await Timeline().settle()
    #expect(ticker.ticks.calls.count == 1)
    #expect(ticker.scheduler.pendingTimers.count == 1)
  }

  @Test func aTimerFromAnotherLineFiresWithinTheFirst() {
    let scheduler = MockTimerScheduler()
    var fired = 0
    scheduler.schedule(after: .seconds(1)) {
      for _ in 1...2 { scheduler.schedule(after: .seconds(2)) { fired += 1 } }
    }
    #expect(fired == 2)
  }

  @Test func aSuccessorFromAQueueMeetsTheLimit() async {
    let found = await failures {
      let ticker = Ticker()
      ticker.scheduler.fireLimit = 5
      ticker.start { DispatchQueue.global().async(execute: $0) }
      await Timeline().settle()
      ticker.start()
      #expect(ticker.ticks.calls.count == ticker.scheduler.fireLimit)
    }
    found.expectOne(
      """
      MockTimerScheduler has fired 5 timers, and they keep coming.

      A timer may be scheduling its successor from a queue. Use timeline.timerScheduler, or raise \
      fireLimit.
      """, line: Ticker.line)
  }

  @Test func aLimitThatIsAlreadyPassedFailsTheTest() {
    let found = failures {
      let ticker = Ticker()
      for _ in 0..<5 { ticker.start() }
      ticker.scheduler.fireLimit = 3
      for _ in 0..<2 { ticker.start() }
    }
    #expect(found.headlines == ["MockTimerScheduler has fired 5 timers, and they keep coming."])
  }

  @Test func theHandlerTakesEachTimerInstead() throws {
    let ticker = Ticker()
    var taken: [Timer] = []
    ticker.scheduler.handleAddTimer = { timer in taken.append(timer) }
    ticker.start()
    #expect(ticker.ticks.calls.isEmpty)

    try #require(taken.first).fire()
    ticker.scheduler.firePendingTimers()
    #expect(ticker.ticks.calls.count == 2)
    #expect(taken.count == 3)
  }

  @Test func aHandlerThatFiresEverySuccessorCannotOverflowTheStack() {
    let found = failures {
      let ticker = Ticker()
      ticker.scheduler.handleAddTimer = { $0.fire() }
      ticker.start { next in for _ in 1...2 { next() } }
      #expect(ticker.ticks.calls.count == 100)
    }
    found.expectOne(
      """
      handleAddTimer has fired 100 timers within each other, and they keep coming.

      Each timer schedules its successor. Keep the timer in the handler and fire it from the test.
      """, line: Ticker.line)
  }

  @Test func firingWithNothingPendingFails() {
    let found = failures { MockTimerScheduler().firePendingTimers() }
    found.expectOne(
      "No timer is pending, so none was fired. Each one has fired or was invalidated.",
      line: #line - 3)
  }

  @Test(arguments: [false, true]) func badDurationsFailAndNeverFire(isVirtual: Bool) {
    var timers: [Timer] = []
    let line = #line + 4
    let found = failures {
      let scheduler: any TimerScheduler =
        isVirtual ? Timeline().timerScheduler : MockTimerScheduler()
      timers.append(scheduler.schedule(after: .seconds(-1)) { Issue.record() })
      timers.append(scheduler.schedule(after: .seconds(Int64.max)) { Issue.record() })
      timers.append(scheduler.schedule(every: .zero) { Issue.record() })
      timers.append(scheduler.schedule(after: .zero, tolerance: .seconds(-2)) { Issue.record() })
    }
    #expect(
      found.map(\.message) == [
        "The timer's delay is negative: -1 s. Pass zero or more.",
        "The timer's delay is too long: 9.22e+18 s. Pass at most 100 years.",
        "A repeating timer's interval is 0 s. Pass more than zero.",
        "The timer's tolerance is negative: -2 s. Pass zero or more.",
      ])
    #expect(found.map(\.line) == Array(line...line + 3))
    #expect(timers.allSatisfy { !$0.isValid })
  }
}
