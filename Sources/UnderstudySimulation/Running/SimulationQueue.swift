import CUnderstudySimulation
import Foundation

/// The line in which simulations wait for each other, first come first served.
///
/// They share the app's statics, so one runs at a time. One that is nested goes at once, while the
/// one around it stands still.
enum SimulationQueue {
  private struct Line {
    /// The last one is running.
    var active: [SimulatedRun] = []
    var waiting: [SimulatedRun] = []
    /// The runs, waiting or active, whose synchronous caller keeps a thread of Swift's pool.
    var onPool: Set<ObjectIdentifier> = []
  }

  static let poolIsBlocked = """
    The simulation cannot move on: it waits for a task outside it, and no thread is free to run that task.

    Every thread of Swift's pool is in a synchronous Simulation.run. Make those tests async, or give them \
    the trait .simulated.
    """

  private static let line = Locked(Line())

  static var active: [SimulatedRun] { line.withLock { $0.active } }

  static var blocksWholePool: Bool {
    line.withLock { $0.onPool.count } >= ProcessInfo.processInfo.activeProcessorCount
  }

  static func add(_ run: SimulatedRun, isNested: Bool, blocksPoolThread: Bool) {
    let isFree = line.withLock { line in
      if blocksPoolThread { line.onPool.insert(ObjectIdentifier(run)) }
      let isFree = isNested || line.active.isEmpty
      if isFree { activate(run, in: &line) } else { line.waiting.append(run) }
      return isFree
    }
    if isFree { run.begin() }
  }

  /// Takes a run out of the line if it has not begun, and then returns the one that is running.
  static func withdraw(_ run: SimulatedRun) -> SimulatedRun? {
    line.withLock { line in
      guard let index = line.waiting.firstIndex(where: { $0 === run }) else { return nil }
      line.waiting.remove(at: index)
      return line.active.first
    }
  }

  static func remove(_ run: SimulatedRun) {
    let next = line.withLock { line -> SimulatedRun? in
      line.active.removeAll { $0 === run }
      line.onPool.remove(ObjectIdentifier(run))
      us_set_running_simulation(line.active.last?.world.scheduler.number ?? 0)
      guard line.active.isEmpty, !line.waiting.isEmpty else { return nil }
      let next = line.waiting.removeFirst()
      activate(next, in: &line)
      return next
    }
    next?.begin()
  }

  private static func activate(_ run: SimulatedRun, in line: inout Line) {
    line.active.append(run)
    us_set_running_simulation(run.world.scheduler.number)
  }
}
