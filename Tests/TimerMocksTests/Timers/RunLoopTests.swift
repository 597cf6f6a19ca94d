import Foundation
import Testing
import TimerMocks

/// The seam over the real run loop, where real time is the subject.
struct RunLoopTests {
  private func spin(mode: RunLoop.Mode = .default, until isDone: () -> Bool) {
    let limit = Date(timeIntervalSinceNow: 30)
    while !isDone(), Date() < limit {
      _ = RunLoop.current.run(mode: mode, before: Date(timeIntervalSinceNow: 0.002))
    }
  }

  @Test func aTimerKeepsItsDelayAndTolerance() {
    let before = Date()
    let timer = RunLoop.current.schedule(after: .seconds(1000), tolerance: .seconds(2)) {}
    defer { timer.invalidate() }
    #expect((before + 999.999...Date() + 1000.001).contains(timer.fireDate))
    #expect(timer.tolerance == 2)
  }

  @Test func aOneShotFiresInItsModeAndReleasesItsAction() {
    let mode = RunLoop.Mode("test")
    var fired = 0
    weak var captured: Captured?
    do {
      let object = Captured()
      captured = object
      RunLoop.current.schedule(after: .seconds(-1), mode: mode) {
        withExtendedLifetime(object) { fired += 1 }
      }
    }
    spin(mode: mode) { fired > 0 }
    #expect(fired == 1)
    #if !canImport(Darwin)
      #expect(captured == nil)
    #endif
  }

  @Test func aZeroIntervalStillRepeats() {
    var fired = 0
    let timer = RunLoop.current.schedule(every: .zero) { fired += 1 }
    spin { fired >= 3 }
    timer.invalidate()
    #expect(fired >= 3)
  }

  @Test func aHugeDelayDoesNotTrap() {
    let timer = RunLoop.current.schedule(every: .seconds(Int64.max)) {}
    #expect(timer.fireDate.timeIntervalSinceNow > 1e9)
    timer.invalidate()
  }
}
