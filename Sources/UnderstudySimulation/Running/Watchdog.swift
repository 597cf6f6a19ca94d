import CUnderstudySimulation
import Foundation

/// Looks after the running simulation where counting jobs cannot: work that is endless, held up or
/// real, and the question whether anything outside could still end a deadlock.
///
/// One thread looks every few milliseconds, and at once when the simulation stalls. Nothing runs
/// while there is no simulation.
enum Watchdog {
  private static let parking = Parking(isOnMain: false)
  private static let isWatching = Locked(false)

  static func start() {
    guard !isWatching.replace(with: true) else { return }
    CarrierThread.run {
      var inspection: Inspection?
      while true {
        parking.wait(seconds: inspection?.isUrgent == true ? 0.001 : 0.005)
        let run = isWatching.withLock { isWatching in
          let run = Turns.active.last
          isWatching = run != nil
          return run
        }
        guard let run else { return }
        if inspection?.run !== run { inspection = Inspection(run) }
        inspection?.look()
      }
    }
  }

  static func wake() { parking.signal() }
}

/// What the watchdog has seen of one run.
private final class Inspection {
  weak var run: SimulatedRun?
  private(set) var isUrgent = false
  private var last: (time: Duration, progress: Int, idleCount: Int, phase: Scheduler.Phase) = (
    .uptime, -1, -1, .waiting
  )
  /// The time that its jobs have worked since they were last idle, and the last reading of each thread.
  private var workTime = Duration.zero
  private var readings: [UInt64: Duration] = [:]
  /// The real time for which nothing has moved, and the part of that in which the process was quiet.
  private var standstill = Duration.zero
  private var quietTime = Duration.zero
  private let answer = Locked<(progress: Int, isCertain: Bool)?>(nil)
  private var withdrawQuestion: (@Sendable () -> Void)?
  private var nextQuestion = Duration.zero
  private var lastAnswer = Duration.uptime

  init(_ run: SimulatedRun) { self.run = run }

  deinit { withdrawQuestion?() }

  func look() {
    guard let run else { return }
    let scheduler = run.world.scheduler
    scheduler.change {}
    let (status, now) = (scheduler.status, Duration.uptime)
    let passed = now - last.time
    standstill += passed
    if status.idleCount != last.idleCount { workTime = .zero }
    if status.progress != last.progress || status.phase != last.phase {
      (standstill, quietTime, nextQuestion, lastAnswer) = (.zero, .zero, .zero, now)
    }
    last = (now, status.progress, status.idleCount, status.phase)
    if let thread = status.holder?.thread.value, let reading = Duration.reading(thread.clock) {
      workTime += min(
        max(reading - (readings.updateValue(reading, forKey: thread.id) ?? reading), .zero),
        passed * 2)
    } else if status.hasTaskRunningAway {
      workTime += passed
    }
    isUrgent = status.holder == nil && status.isAwaitingIdle && status.hasWorkAway
    guard status.phase == .running else { return hurry(run, status) }
    if let message = problem(of: run, status) { run.stop(because: message) }
  }

  private func problem(of run: SimulatedRun, _ status: Scheduler.Status) -> String? {
    guard us_has_hook() else { return SupportCheck.hookIsTaken }
    let (timeline, limits) = (run.timeline, run.timeline.limits)
    let cause = { "The simulation cannot move on from \(timeline.elapsed.readable): " + $0 }
    if workTime > limits.busy {
      return timeline.diagnosis(
        cause("its tasks have run for \(limits.busy.readable) without all waiting."),
        fix: status.isPolling
          ? "A task polls with Task.yield(), so time cannot pass. Put a Task.sleep in its loop, or await what it polls for."
          : "Look for a loop that never waits. If it only needs longer, raise timeline.limits.busy."
      )
    }
    if status.holder == nil, let name = status.realWork {
      let (limit, setting) =
        limits.busy < limits.stuck ? (limits.busy, "busy") : (limits.stuck, "stuck")
      guard standstill > limit else { return nil }
      return Wording.paragraphs(
        cause("it has waited for \(name) for \(limit.readable) of real time."),
        WaitingWork.list(in: run.world),
        "Time stands still during real I/O. Start a server before the simulation, not inside it. "
          + "If it only needs longer, raise timeline.limits.\(setting).")
    }
    // Being held up is not the simulation's own time, so a short limit does not apply.
    let patience = max(timeline.runtime.timeouts.patience, Limits().busy)
    if let holder = status.holder {
      let isAsleep = holder.thread.value != nil && standstill > .milliseconds(200)
      if isAsleep { _ = askForQuiet(run, status) }
      if quietTime > limits.busy {
        return Wording.paragraphs(
          cause(
            "a job has been blocked for \(limits.busy.readable) of real time, in a way that it cannot see."
          ),
          "Look for real I/O, or a lock or queue that work outside the simulation holds. "
            + "If it only needs longer, raise timeline.limits.busy.")
      }
    } else if !timeline.isHeld {
      let isCertain = askForQuiet(run, status) && !us_has_real_delay()
      let isStuck = quietTime > limits.stuck || standstill > patience
      guard status.isAwaitingIdle || status.hasWorkAway && !isCertain else {
        guard isCertain || isStuck else { return nil }
        run.didGetStuck(
          WaitTimeout(isCertain ? .deadlock : .noAnswer, after: limits.stuck), at: status.progress)
        (standstill, quietTime) = (.zero, .zero)
        return nil
      }
    }
    guard standstill > patience, !timeline.isHeld else { return nil }
    return timeline.diagnosis(
      cause("for \(patience.readable) a job has been held up outside it."),
      fix: "Look for what blocks the main thread, a shared actor or an executor that the test uses."
    )
  }

  /// Keeps a question open with the process's monitor. Returns whether its answer is that no thread
  /// will wake by itself.
  private func askForQuiet(_ run: SimulatedRun, _ status: Scheduler.Status) -> Bool {
    var isCertain = false
    if let (progress, isSure) = answer.replace(with: nil) {
      withdrawQuestion = nil
      if progress == status.progress {
        // An answer that took long shows that the process was busy meanwhile.
        quietTime += min(last.time - lastAnswer, .milliseconds(100))
        (lastAnswer, nextQuestion, isCertain) = (
          last.time, last.time + min(quietTime / 4, .milliseconds(25)), isSure
        )
        run.world.scheduler.noteQuiet(at: progress)
      }
    }
    if withdrawQuestion == nil, last.time >= nextQuestion {
      withdrawQuestion = ProcessMonitor.shared.whenQuiet { [answer, progress = status.progress] in
        answer.replace(with: (progress, $0))
        Watchdog.wake()
      }
    }
    return isCertain
  }

  /// Sees to it that a run which has been stopped also ends.
  private func hurry(_ run: SimulatedRun, _ status: Scheduler.Status) {
    guard let holder = status.holder else {
      if status.isAwaitingIdle { _ = askForQuiet(run, status) }
      if standstill > .seconds(1) { run.world.scheduler.dropLeftovers() }
      return
    }
    // It may only be waiting for the main thread.
    guard let thread = holder.thread.value else { return }
    let isInSystemCall = run.world.scheduler.locked { holder.waiters.last?.isInSystemCall == true }
    if isInSystemCall { us_interrupt(thread.handle) }
    // The job that made it stop has had its time. Any other gets the same.
    let limit =
      run.cause != nil && workTime > run.timeline.limits.busy ? .zero : run.timeline.limits.busy
    guard standstill > limit else { return }
    holder.mustStop.replace(with: true)
    guard standstill > limit + .seconds(1) else { return }
    guard holder.isBorrowed else {
      (standstill, workTime) = (.zero, .zero)
      return run.world.scheduler.abandonTurn(of: holder)
    }
    let reporter = run.timeline.reporter
    printNote(
      Wording.paragraphs(
        "\(reporter.site): \(reporter.test.name ?? "a test") has failed. \(run.cause ?? "Its cancelled work does not end.")",
        "The \(holder.isMain ? "main" : "test's") thread cannot be got back, so the process ends here."
      ))
    fflush(nil)
    _exit(1)
  }
}
