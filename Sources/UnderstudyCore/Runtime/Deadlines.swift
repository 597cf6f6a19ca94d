import Foundation

/// The one owner of real deadlines, whose lengths are in the table in `WaitReason.swift`.
///
/// While any wait has a limit, it asks now and then whether the process is idle, and counts the
/// time since it last asked against each wait, as idle or as busy. While a simulation runs, it counts
/// the times that a `SimulationWatcher` measures. With neither, nothing runs.
///
/// Sendable because `lock` guards every variable, save that only `queue` uses `watchTimer` and
/// `simulationTimes`.
package final class Deadlines: @unchecked Sendable {
  struct Deadline: Sendable {
    let terms: @Sendable () -> Countdown.Terms
    /// Whether the wait itself holds one of the threads that this reason says are blocked.
    let isBlocking: @Sendable (BusyReason) -> Bool
    let expire: @Sendable (WaitTimeout) -> Void
  }

  package static let shared = Deadlines()

  /// Where a wait may be for other tests' work, this stands in for `limits.busy`.
  static let longestWait = Duration.seconds(3600)

  /// Often enough for short limits, and seldom enough to cost a simulation about one percent.
  private static let simulationTick = Duration.milliseconds(10)
  /// The delay with which a simulation notices that a child process has written to a pipe.
  private static let pollingTick = Duration.milliseconds(1)
  /// A longer gap means that the process stood still, as in a debugger, and does not count.
  private static let longestSimulationTick = Duration.milliseconds(250)

  private let queue = DispatchQueue(label: "Understudy.Deadlines")
  private let lock = Locked(())
  private var entries: [Int: (deadline: Deadline, since: Duration, countdown: Countdown)] = [:]
  private var nextID = 0
  private var timer: (real: RealTimer, due: Duration)?
  /// Set while the question "is the process at rest?" is open.
  private var withdrawQuestion: (@Sendable () -> Void)?
  private var hasNotedDelay = false
  private var watcher: (any SimulationWatcher)?
  private var watchTimer: RealTimer?
  private var simulationTimes: (since: Duration, spent: [SimulationLimit: (Int, Duration)]) = (
    .zero, [:]
  )

  // MARK: Simulations

  /// Starts asking the watcher, unless that has begun already.
  package func watch(_ new: any SimulationWatcher) {
    let isFirst = lock.run {
      defer { watcher = new }
      return watcher == nil
    }
    if isFirst { measureSimulationNow() }
  }

  /// Asks the watcher without waiting for the next tick.
  package func measureSimulationNow() { RealWork.run { queue.async { self.measureSimulation() } } }

  private func measureSimulation() {
    // Whoever calls `watch` from here on starts the ticks again, so a last measurement loses no one.
    guard let watcher = lock.run({ watcher.take() }) else { return }
    let now = Duration.uptime
    let passed = min(now - simulationTimes.since, Self.longestSimulationTick)
    simulationTimes.since = now
    watchTimer.take()?.cancel()
    guard let measurement = watcher.measure(sinceLastTime: passed) else { return }
    let timeouts = measurement.timeouts
    for (limit, time, progress) in measurement.counts {
      let before = simulationTimes.spent[limit]
      let spent = before?.0 == progress ? (before?.1 ?? .zero) + time : .zero
      let length = limit.length(limits: timeouts.limits, patience: timeouts.patience)
      simulationTimes.spent[limit] = (progress, spent > length ? .zero : spent)
      if spent > length { watcher.didReach(limit, length: length) }
    }
    lock.run { self.watcher = watcher }
    let tick = measurement.isUrgent ? Self.pollingTick : Self.simulationTick
    // A timer outside `RealWork` counts as the app's, which could end a deadlock.
    watchTimer = RealWork.run { RealTimer(after: tick, on: queue) { self.measureSimulation() } }
  }

  // MARK: Waits

  func add(_ deadline: Deadline) -> Int {
    let terms = deadline.terms()
    return lock.run {
      nextID += 1
      entries[nextID] = (deadline, .uptime, Countdown(progress: terms.progress))
      arm(for: terms.shortest)
      return nextID
    }
  }

  func remove(_ id: Int) { _ = lock.run { entries.removeValue(forKey: id) } }

  /// Looks again soon, because a limit may have become shorter.
  func limitsDidChange() { lock.run { if !entries.isEmpty { arm(for: .zero) } } }

  /// Looks about twenty times within `limit`.
  private func arm(for limit: Duration) {
    // Looking is work too, and must leave the process time to come to rest.
    let shortest = Duration.milliseconds(withdrawQuestion == nil ? 1 : 25)
    let delay = min(max(limit / 20, shortest), .milliseconds(500))
    let due = Duration.uptime + delay
    guard due < timer?.due ?? .longestDelay else { return }
    RealWork.run {
      timer?.real.cancel()
      timer = (RealTimer(after: delay, on: queue) { self.tick() }, due)
    }
  }

  private func tick() {
    let now = Duration.uptime
    let isBusy = lock.run {
      timer = nil
      // A question that has stayed open since the last tick shows a busy process.
      guard withdrawQuestion == nil, !entries.isEmpty else { return true }
      withdrawQuestion = ProcessMonitor.shared.whenIdle { [self] in
        queue.async { self.count(until: now, busyWith: nil) }
      }
      arm(for: .zero)
      return false
    }
    if isBusy { count(until: now, busyWith: ProcessMonitor.shared.busyReason) }
  }

  /// Counts each wait's time up to `moment` as busy, or else as at rest.
  private func count(until moment: Duration, busyWith reason: BusyReason?) {
    let waits = lock.run { entries.map { (id: $0, deadline: $1.deadline) } }
      .sorted { $0.id < $1.id }
    let blockers = Set(waits.filter { reason.map($0.deadline.isBlocking) == true }.map(\.id))
    let threads = reason == .poolBlocked ? ProcessInfo.processInfo.activeProcessorCount : 1
    var shortest = Duration.longestDelay
    for (id, deadline) in waits {
      let terms = deadline.terms()
      let isCause = blockers.count >= threads && blockers.contains(id)
      let activity = reason.map(isCause ? Countdown.Activity.blockedByThisWait : { .busy($0) })
      let timeout = lock.run { () -> WaitTimeout? in
        guard var entry = entries[id], moment > entry.since else { return nil }
        let timeout = entry.countdown.count(
          moment - entry.since, as: activity ?? .idle, on: terms)
        entries[id] = (deadline, moment, entry.countdown)
        if terms.busy == Self.longestWait { note(entry.countdown.busy, for: reason) }
        return timeout
      }
      if let timeout { deadline.expire(timeout) } else { shortest = min(shortest, terms.shortest) }
    }
    lock.run {
      if reason == nil || entries.isEmpty {
        withdrawQuestion?()
        withdrawQuestion = nil
      }
      if !entries.isEmpty { arm(for: shortest) }
    }
  }

  private func note(_ delay: Duration, for reason: BusyReason?) {
    let usual = Limits().busy
    guard delay >= usual, !hasNotedDelay else { return }
    hasNotedDelay = true
    let cause = reason?.description ?? "its turn has not come"
    printNote(
      "a test has waited for \(usual.readable), and \(cause). That may be other tests' "
        + "work, so it waits on, for up to an hour. To fail sooner, set timeline.limits.busy.")
  }
}
