import CUnderstudySimulation
import Foundation

// What cannot be known by counting jobs: work that is elsewhere, blocked or endless.
extension Scheduler {
  /// How many tasks of other tests are in a real sleep, and so may wake one of ours.
  static let realSleeps = Locked(0)

  static let inspectionInterval = Duration.milliseconds(5)

  static let hookIsTaken = """
    The simulation cannot own its tasks: another library has replaced the hook of Swift's global \
    executor, as withMainSerialExecutor does.

    Do not use both in one test process, or inject timeline.clock and the mocks instead.
    """

  /// On Apple's systems Foundation's own queues are out of reach, so the process must rest too.
  private static let seesAllQueues = {
    #if os(Linux)
      true
    #else
      false
    #endif
  }()

  /// Whether time may move, now that no job is ready. Call it with the lock held.
  func isAtRest() -> Bool {
    guard us_has_hook() else { return false }
    guard jobCount < lastJob ?? .max else { return true }
    // A job that blocks for an unknown reason gets a second, in case it only sleeps.
    if let since = blocked.passedOverAt, .uptime - since < .seconds(1) {
      outside.forgetQuiet()
      return false
    }
    // A task may be away because it is queued behind one of our blocked jobs.
    if outside.hasWorkAway() { return blocked.count > 0 && isProcessQuiet() }
    return (Self.seesAllQueues && blocked.passedOverAt == nil) || isProcessQuiet()
  }

  /// Whether nothing can make a job ready, now that none is. Call it with the lock held.
  func isDeadlocked() -> Bool {
    guard lastJob == nil, outside.notes.isEmpty, blocked.count == 0, !outside.hasWorkAway(),
      isProcessQuiet()
    else { return false }
    outside.quietAt = nil
    return ProcessMonitor.shared.wasIdle(countingMainRunLoop: outside.hasUsedMainThread)
      && Self.realSleeps.value == 0
  }

  /// Whether no thread has run since the last job. If that is not known, it asks.
  private func isProcessQuiet() -> Bool {
    guard outside.quietAt != jobCount else { return true }
    guard outside.question?.jobCount != jobCount else { return false }
    outside.question?.withdraw()
    let withdraw = ProcessMonitor.shared.whenIdle { [weak self, jobCount] in
      self?.change { self?.outside.quietAt = jobCount }
    }
    outside.question = (jobCount, .uptime, withdraw)
    return false
  }

  /// Looks after a simulation that has not moved on by itself. Returns why it must fail, if it must.
  func inspect(
    _ timeline: Timeline, lastSeen: inout (jobCount: Int, time: Duration), process: BusyReason
  ) -> String? {
    let (now, limits) = (Duration.uptime, timeline.limits)
    // Being held up is not the simulation's own time, so a short limit does not apply.
    let awayLimit = max(timeline.runtime.timeouts.patience, Limits().busy)
    var mayGoOn = pollBlocked()
    lock.lock()
    let isIdle = turn == nil && !isAwaitingRest
    if lastSeen.jobCount != jobCount || isIdle { lastSeen = (jobCount, now) }
    let standstill = now - lastSeen.time
    if process == .mainQueueBlocked { noticeQuietBehindMainThread(at: now) }
    if standstill > .milliseconds(20) { mayGoOn = passOverBlockedJob(at: now) || mayGoOn }
    if turn == nil, outside.hasTaskRunning { busy.time += Self.inspectionInterval }
    let ownTime = busy.time + (turn?.workTime ?? .zero)
    let isPolling = busy.yields > 100 && busy.yields * 8 > busy.jobs
    let isHeldUp = standstill > awayLimit && (turn?.isMoving ?? isAwaitingRest)
    let wantsTurn = mayGoOn || (turn == nil && isAwaitingRest && isAtRest())
    if isIdle, now - (outside.question?.since ?? now) > .milliseconds(100) {
      // Whatever kept this from counting as a deadlock may have gone.
      outside.forgetQuiet()
      _ = isDeadlocked()
    }
    lock.unlock()
    if wantsTurn { change {} }

    if !us_has_hook() { return Self.hookIsTaken }
    let cause = "The simulation cannot move on from \(timeline.elapsed.readable): "
    if ownTime > limits.busy {
      return timeline.diagnosis(
        cause + "its tasks have run for \(limits.busy.readable) without all waiting.",
        fix: isPolling
          ? "A task polls with Task.yield(), so time cannot pass. Put a Task.sleep in its loop, or "
            + "await what it polls for."
          : "Look for a loop that never waits. If it only needs longer, raise timeline.limits.busy."
      )
    }
    guard isHeldUp else { return nil }
    return timeline.diagnosis(
      cause + "for \(awayLimit.readable) a job has been held up outside it.",
      fix: "Look for what blocks the main thread, a shared actor or an executor that the test uses."
    )
  }

  /// A process whose main thread we block never rests, but it can be quiet apart from that.
  private func noticeQuietBehindMainThread(at now: Duration) {
    guard let question = outside.question, now - question.since > .milliseconds(5),
      blocked.holdsMain || (turn?.isOnMain == true && turn?.isMoving == false)
    else { return }
    outside.quietAt = question.jobCount
  }

  /// Lets the other jobs run if this one sleeps in a lock, a condition or a system call.
  private func passOverBlockedJob(at now: Duration) -> Bool {
    guard let turn, !turn.isMoving, isProcessQuiet() else { return false }
    turn.isPassedOver = true
    blocked.turns.append(turn)
    blocked.passedOverAt = now
    outside.note("a job blocked its thread, in a lock, a real sleep or real I/O")
    leave(turn, to: nil)
    return true
  }

  /// Goes on without the job that is running, which may never end.
  func abandonTurn() {
    change {
      guard let turn else { return }
      turn.isPassedOver = true
      leave(turn, to: nil)
    }
  }
}
