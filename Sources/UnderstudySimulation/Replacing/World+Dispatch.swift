import CUnderstudySimulation
import Foundation

// What Dispatch's functions do inside a simulation.
extension World {
  /// Returns whether it has run the block itself.
  func sync(on queue: SystemQueue, _ block: UnsafeMutableRawPointer?) -> Bool {
    if !queue.isGlobal { scheduler.flush(queue) }
    guard queue.isMain, let turn = Turn.onThisThread else { return false }
    // The block changes threads, and must take the simulation along.
    let address = UInt(bitPattern: block)
    queue.sync(isBarrier: false) {
      turn.enter { us_call_block(UnsafeMutableRawPointer(bitPattern: address)) }
    }
    return true
  }

  /// A dispatch source is real, which a test must not overlook.
  func didMakeSource(isTimer: Bool) {
    scheduler.lock.withLock { scheduler.outside.note("a dispatch source waits for real events") }
    // A session makes sources only for a real transfer.
    if SystemQueue.isOnSessionsQueue {
      MockContext(kind: .network, of: timeline).fail(
        """
        A URLSession went past the simulation, to the real network.

        Leave the configuration's protocolClasses in place and add to them, and load URLs with a \
        session, not with Data(contentsOf:).
        """, cause: "real network")
    } else if isTimer {
      timeline.reporter.hint(
        "A dispatch timer source runs in real time, also in a simulation. Use asyncAfter, "
          + "Timer.scheduledTimer or Task.sleep.")
    }
  }

  /// Waits on a semaphore or a group while the other jobs run. Its timeout is virtual.
  func wait(on object: UnsafeMutableRawPointer?, isGroup: Bool, until time: UInt64) -> Int {
    var result = us_system_wait(object, isGroup, 0)
    guard result != 0, time != 0 else { return result }
    let isLate = Locked(false)
    let timeout =
      time == .max
      ? nil
      : MockContext(kind: .dispatch, of: timeline).schedule(
        after: delay(untilDispatchTime: time), label: "timeout of a blocking wait",
        at: CallSite("", "", 0)
      ) { isLate.replace(with: true) }
    defer { timeout?.cancel() }
    scheduler.block {
      result = us_system_wait(object, isGroup, 0)
      return result == 0 || isLate.value
    }
    return result == 0 || isLate.value ? result : us_system_wait(object, isGroup, time)
  }
}
