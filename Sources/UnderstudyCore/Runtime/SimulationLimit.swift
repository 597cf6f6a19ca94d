/// A limit on a simulation's real time, for the hangs that its scheduler cannot detect itself.
package enum SimulationLimit: Sendable {
  /// The CPU time that its jobs have used since the simulation was last idle.
  case work
  /// The time for which the running job is blocked in a call that is not simulated, while every
  /// other thread is asleep too.
  case unseenWait
  /// The time for which it waits for a child process or for a host that the test has named.
  case realWork
  /// The time for which every thread is asleep, but an external thread might still wake and end
  /// what looks like a deadlock.
  case answer
  /// The time for which it waits for the main thread, a shared actor or a busy process.
  case heldUp
  /// The time for which it waits for a main thread that is blocked, while every other thread is asleep too.
  case blockedMainThread
  /// The time for which it is held up while synchronous simulations hold every thread of Swift's pool, which that work may need.
  case blockedPool
  /// The time that a job gets to reach a lock or an `await`, once its simulation has been stopped.
  case stopping
  /// The time for which a simulation that is ending waits for work that runs outside it.
  case leftovers
}

/// Measures the real time of the simulation that is running. `Deadlines` asks it every few
/// milliseconds, adds the times up, and tells it when one has reached its limit.
package protocol SimulationWatcher: AnyObject, Sendable {
  /// Returns nil to stop being asked.
  func measure(sinceLastTime passed: Duration) -> SimulationMeasurement?

  func didReach(_ limit: SimulationLimit, length: Duration)
}

package struct SimulationMeasurement {
  /// The time to charge to each limit. A limit's total restarts when its `progress` changes.
  package var counts: [(limit: SimulationLimit, time: Duration, progress: Int)] = []
  /// Whether the simulation waits for something that only polling can notice.
  package var isUrgent = false
  let simulation: Int
  let timeouts: Timeouts

  package init(ofSimulation number: Int, against timeouts: Timeouts) {
    (simulation, self.timeouts) = (number, timeouts)
  }
}
