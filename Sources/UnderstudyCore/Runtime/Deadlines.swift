import Foundation

/// Enforces every limit on how long a wait or a simulation may take in real time. The lengths of
/// the limits are in the table in `WaitReason.swift`.
///
/// While any wait has a limit, this periodically asks whether the process is idle, and charges the
/// time since it last asked to each wait, as idle time or as busy time. While a simulation runs, it
/// adds up the times that a `SimulationWatcher` measures. Otherwise it has no timer running.
///
/// Sendable because `lock` guards every variable except `watchTimer` and `simulationTimes`, which
/// only `queue` uses.
package final class Deadlines: @unchecked Sendable {
  struct Deadline: Sendable {
    let terms: @Sendable () -> Countdown.Terms
    /// Whether this wait is itself blocking one of the threads that the reason refers to.
    let isBlocking: @Sendable (BusyReason) -> Bool
    let expire: @Sendable (WaitTimeout) -> Void
  }

  /// What one simulation has spent on each limit, and at which progress.
  private struct SimulationTimes {
    var simulation = 0
    var since = Duration.zero
    var spent: [SimulationLimit: (progress: Int, time: Duration)] = [:]
  }

  package static let shared = Deadlines()

  /// The limit that replaces the default `limits.busy` when a wait may be for other tests' work.
  static let longestWait = Duration.seconds(3600)

  /// How often a simulation is measured: often enough for short limits, and rarely enough to cost
  /// it only about one percent.
  private static let simulationTick = Duration.milliseconds(10)
  /// How often a simulation is measured while it waits for something that can only be polled.
  private static let pollingTick = Duration.milliseconds(1)
  /// A longer gap between two ticks means that the process was stopped, as by a debugger, so the
  /// excess is not counted.
  private static let longestSimulationTick = Duration.milliseconds(250)

  private let queue = DispatchQueue(label: "Understudy.Deadlines")
  private let lock = Locked(())
  private var entries: [Int: (deadline: Deadline, since: Duration, countdown: Countdown)] = [:]
  private var nextID = 0
  private var timer: (real: RealTimer, due: Duration)?
  /// Set while the process monitor has been asked to report the next idle moment, and has not yet.
  private var withdrawQuestion: (@Sendable () -> Void)?
  private var hasNotedDelay = false
  private var watcher: (any SimulationWatcher)?
  private var watchTimer: RealTimer?
  private var simulationTimes = SimulationTimes()

  // MARK: Simulations

  /// Starts measuring with this watcher, unless measuring is already under way.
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
    // Taking the watcher makes a concurrent `watch` restart the ticks, so a new simulation is not
    // missed if this measurement is the last.
    guard let watcher = lock.run({ watcher.take() }) else { return }
    let now = Duration.uptime
    let passed = min(now - simulationTimes.since, Self.longestSimulationTick)
    simulationTimes.since = now
    watchTimer.take()?.cancel()
    guard let measurement = watcher.measure(sinceLastTime: passed) else { return }
    if measurement.simulation != simulationTimes.simulation {
      simulationTimes = SimulationTimes(simulation: measurement.simulation, since: now)
    }
    let timeouts = measurement.timeouts
    for (limit, time, progress) in measurement.counts {
      let before = simulationTimes.spent[limit]
      let spent = before?.progress == progress ? (before?.time ?? .zero) + time : .zero
      let length = limit.length(limits: timeouts.limits, sharedWorkLimit: timeouts.sharedWorkLimit)
      simulationTimes.spent[limit] = (progress, spent > length ? .zero : spent)
      if spent > length { watcher.didReach(limit, length: length) }
    }
    lock.run { self.watcher = watcher }
    let tick = measurement.isUrgent ? Self.pollingTick : Self.simulationTick
    // Outside `RealWork` this timer would count as one of the app's, and would delay the report of
    // a deadlock.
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

  /// Checks the waits again soon, because a limit may have become shorter.
  func limitsDidChange() { lock.run { if !entries.isEmpty { arm(for: .zero) } } }

  /// Sets the timer so that the waits are checked about twenty times within `limit`.
  private func arm(for limit: Duration) {
    // Checking keeps the process busy too, so it must leave gaps in which the process can be idle.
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
      // If the monitor has not answered since the last tick, the process has been busy all that
      // time.
      guard withdrawQuestion == nil, !entries.isEmpty else { return true }
      withdrawQuestion = ProcessMonitor.shared.whenIdle { [self] in
        queue.async { self.count(until: now, busyWith: nil) }
      }
      arm(for: .zero)
      return false
    }
    if isBusy { count(until: now, busyWith: ProcessMonitor.shared.busyReason) }
  }

  /// Charges each wait for the time up to `moment`: as busy time if there is a reason, or else as
  /// idle.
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
