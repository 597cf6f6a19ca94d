import TestSupport
import Testing
import TimerMocks

@Suite struct TimersOnActorsTests {
  private actor Poller {
    var ticks = 0

    func start(on scheduler: any TimerScheduler, repeats: Bool) {
      if repeats { scheduler.schedule(every: .seconds(1)) { self.ticks += 1 } }
      if !repeats { scheduler.schedule(after: .seconds(1), line: 7) { self.ticks += 1 } }
    }
  }

  @Test(arguments: [false, true], [false, true])
  func aTimerFromAnActorFailsTheTest(hasTimeline: Bool, repeats: Bool) async {
    let poller = Poller()
    let found = await failures {
      let timeline = Timeline()
      await poller.start(
        on: hasTimeline ? timeline.timerScheduler : MockTimerScheduler(), repeats: repeats)
      await timeline.advance(by: .seconds(1))
    }
    found.expectOne(
      """
      An actor scheduled a timer, whose action a run loop would call outside that actor.

      Give the actor a Clock and sleep on it in a Task, or schedule the timer from the main actor.
      """, line: repeats ? 10 : 7)
    #expect(await poller.ticks == 0)
  }
}
