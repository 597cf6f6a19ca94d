import CUnderstudySimulation

/// The line in which simulations wait for each other, first come first served.
///
/// They share the app's statics, so one runs at a time. One that is nested goes at once, while the
/// one around it stands still.
enum Turns {
  private struct Line {
    /// The last one is running.
    var active: [SimulatedRun] = []
    var waiting: ArraySlice<SimulatedRun> = []
  }

  private static let line = Locked(Line())

  static var active: [SimulatedRun] { line.withLock { $0.active } }

  static func request(for run: SimulatedRun, isNested: Bool) {
    let isFree = line.withLock { line in
      let isFree = isNested || line.active.isEmpty
      if isFree { activate(run, in: &line) } else { line.waiting.append(run) }
      return isFree
    }
    if isFree { run.begin() }
  }

  static func end(of run: SimulatedRun) {
    let next = line.withLock { line -> SimulatedRun? in
      line.active.removeAll { $0 === run }
      us_set_running_simulation(line.active.last?.world.scheduler.number ?? 0)
      guard line.active.isEmpty, let next = line.waiting.popFirst() else { return nil }
      // A slice keeps what was taken off its front.
      if line.waiting.startIndex > line.waiting.count {
        line.waiting = ArraySlice(Array(line.waiting))
      }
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
