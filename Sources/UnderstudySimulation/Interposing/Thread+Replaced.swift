#if REACHES_LIBRARIES
  import CUnderstudySimulation
  import Foundation

  extension Thread {
    /// Foundation's own loops until the uptime, in floating point, has reached the end of the sleep.
    /// In virtual time it can fall short of that by a rounding error, and would then loop for ever.
    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s10Foundation6ThreadC5sleep15forTimeIntervalySd_tFZ")
    @usableFromInline static func replacedSleep(_ seconds: TimeInterval) {
      us_note_caller()
      let outcome = Carrier.onThisThread?.world?.blocking.wait(
        on: .sleep, key: nil, timeout: VirtualClock.delay(seconds: seconds)
      ) { false }
      // A task that a neighbour's thread runs, inside a shared actor, would wait for its own clock.
      if outcome ?? .left == .left { RealWork.run { System.sleep.call(seconds) } }
    }

    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s10Foundation6ThreadC5sleep5untily0A10Essentials4DateV_tFZ")
    @usableFromInline static func replacedSleep(until date: Date) {
      replacedSleep(date.timeIntervalSinceNow)
      while case let left = date.timeIntervalSinceNow, left > 0 {
        if left < 1e-6, let world = World.current {
          world.timeline.agenda.roundDateUp()
        } else {
          replacedSleep(left)
        }
      }
    }
  }

  private enum System {
    struct Sleep { let call: @Sendable (TimeInterval) -> Void }

    static let sleep: Sleep = systemFunction("$s10Foundation6ThreadC5sleep15forTimeIntervalySd_tFZ")
  }
#endif
