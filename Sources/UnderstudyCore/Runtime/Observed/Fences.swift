import Foundation

/// Empty jobs that are sent to every shared queue. If one has not run while all threads are asleep,
/// its queue is stalled behind a blocked thread.
enum Fences {
  // Each priority has a pool of its own on Linux, so each needs a fence. Apple's systems may leave
  // background work unrun for minutes, so no fence goes there: the threads' states show such work.
  #if canImport(Darwin)
    private static let priorities: [TaskPriority] = [.high, .medium, .low]
    private static var classes: [DispatchQoS.QoSClass] { [.userInitiated, .default, .utility] }
  #else
    private static let priorities: [TaskPriority] = [.high, .medium, .low, .background]
    private static var classes: [DispatchQoS.QoSClass] {
      [.userInteractive, .userInitiated, .default, .utility, .background]
    }
  #endif

  /// Sends the fences. The returned closure tells which kind of queue has not run its fence yet,
  /// and returns nil once all have.
  static func send(toMainOnly: Bool) -> () -> BusyReason? {
    let (priorities, classes) = toMainOnly ? ([], []) : (Self.priorities, Self.classes)
    let outstanding = Locked((main: 1, pools: priorities.count + classes.count))
    let passPool: @Sendable () -> Void = { outstanding.withLock { $0.pools -= 1 } }
    for priority in priorities { Task.detached(priority: priority) { passPool() } }
    for qos in classes { DispatchQueue.global(qos: qos).async(execute: passPool) }
    DispatchQueue.main.async { outstanding.withLock { $0.main -= 1 } }
    return {
      let (main, pools) = outstanding.value
      return pools > 0 ? .poolBlocked : main > 0 ? .mainQueueBlocked : nil
    }
  }

  /// Calls `action` once each of Dispatch's global queues has started all the work that it has now.
  static func afterGlobalQueues(_ action: @escaping @Sendable () -> Void) {
    let left = Locked(classes.count)
    let pass: @Sendable () -> Void = {
      let isLast = left.withLock { left in
        left -= 1
        return left == 0
      }
      if isLast { action() }
    }
    RealWork.run { for qos in classes { DispatchQueue.global(qos: qos).async(execute: pass) } }
  }
}
