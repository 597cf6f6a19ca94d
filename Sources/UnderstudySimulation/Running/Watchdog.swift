import Foundation

/// Looks at each running simulation every few milliseconds. Nothing runs while there is none.
enum Watchdog {
  private struct State {
    var inspections: [ObjectIdentifier: (BusyReason) -> Void] = [:]
    var isArmed = false
  }

  private static let state = Locked(State())
  private static let queue = DispatchQueue(label: "Understudy.Watchdog")

  /// `inspect` is called on one serial queue until `stopWatching`.
  static func watch(_ world: World, inspect: @escaping (_ process: BusyReason) -> Void) {
    let wasArmed = state.withLock { state in
      state.inspections[ObjectIdentifier(world)] = inspect
      defer { state.isArmed = true }
      return state.isArmed
    }
    if !wasArmed { RealWork.run(arm) }
  }

  static func stopWatching(_ world: World) {
    _ = state.withLock { $0.inspections.removeValue(forKey: ObjectIdentifier(world)) }
  }

  private static func arm() {
    queue.asyncAfter(deadline: .after(Scheduler.inspectionInterval)) {
      // Read first, since this thread is about to be what keeps the process busy.
      let process = ProcessMonitor.shared.busyReason
      let inspections = state.withLock { state in
        state.isArmed = !state.inspections.isEmpty
        return state.inspections.values
      }
      for inspect in inspections { inspect(process) }
      if !inspections.isEmpty { arm() }
    }
  }
}
