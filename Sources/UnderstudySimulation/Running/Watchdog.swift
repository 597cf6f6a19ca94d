import CUnderstudySimulation
import Foundation

/// Tells the running simulation what counting its jobs cannot: that its work is endless or held up, and
/// whether anything outside could still wake it.
///
/// It only measures, and words the failures. `Deadlines` calls it, keeps the time, and has the limits.
/// Sendable because only the queue of `Deadlines` uses its variables.
final class Watchdog: SimulationWatcher, @unchecked Sendable {
  /// What has been seen of one run.
  private struct Record {
    weak var run: SimulatedRun?
    /// What the scheduler's status was at the last look.
    var progress = -1
    var stall: Stall?
    weak var holder: Carrier?
    /// The last reading of each thread's CPU time.
    var readings: [UInt64: Duration] = [:]
    /// How many looks have found it working.
    var workingCount = 0
    /// Why the run was stopped, while a job still has the turn that it had then.
    var stop: (message: String, progress: Int)?
    /// What the process's monitor has been asked, and the progress at which it last answered.
    var question: Question?
    var lastAnswered = -1
  }

  /// Asks the process's monitor to say when every thread is asleep.
  ///
  /// The monitor keeps looking at every thread while a question is open, so releasing one withdraws it.
  private final class Question {
    let answer = Locked<ProcessMonitor.Quiet?>(nil)
    private let withdraw: @Sendable () -> Void

    init(isUrgent: Bool) {
      withdraw = ProcessMonitor.shared.whenQuiet { [answer] in
        answer.replace(with: $0)
        if isUrgent { Deadlines.shared.measureSimulationNow() }
      }
    }

    deinit { withdraw() }
  }

  static let shared = Watchdog()

  private var record = Record()

  private init() { SchedulerInbox.didStall.replace(with: Deadlines.shared.measureSimulationNow) }

  func start() { Deadlines.shared.watch(self) }

  // MARK: Measuring

  func measure(sinceLastTime passed: Duration) -> SimulationMeasurement? {
    guard let run = SimulationQueue.active.last else {
      record.question = nil
      return nil
    }
    if record.run !== run { record = Record(run: run) }
    let scheduler = run.world.scheduler
    let status = scheduler.inbox.status
    let (progress, hasStoodStill) = (status.progress, record.progress == status.progress)
    (record.progress, record.stall, record.holder) = (
      progress, status.standstill?.reason, status.holder
    )
    if !hasStoodStill { record.question = nil }
    let (workTime, isWorking) = workTime(in: status, during: passed)

    var measurement = SimulationMeasurement(
      ofSimulation: scheduler.number, against: run.timeline.runtime.timeouts)
    measurement.counts.append((.work, workTime, status.idleCount))
    if let stop = record.stop, stop.progress == progress, status.holder != nil {
      measurement.counts.append((.stopping, passed, progress))
    }
    if !us_has_hook(), !hasStoodStill || status.standstill != nil {
      stop(run, because: Tasks.hookIsTaken)
    }

    guard let standstill = status.standstill else {
      if isWorking { record.workingCount += 1 }
      guard hasStoodStill, !isWorking else { return measurement }
      let isQuiet = askForQuiet(run, at: progress) != nil
      if isQuiet { SharedStatics.breakDeadlock(with: run) }
      // A job that only lacks a core now and then is not held up.
      measurement.counts += [
        (.unseenWait, isQuiet ? passed * 2 : .zero, progress),
        (.heldUp, passed, progress + record.workingCount),
      ]
      return measurement
    }
    if standstill.needsPolling { scheduler.post {} }
    measurement.counts += counts(
      for: standstill, of: run, at: progress, isNew: !hasStoodStill, passed: passed)
    measurement.isUrgent = standstill.needsPolling && standstill.reason != .nothingToDo
    return measurement
  }

  /// The CPU time that the simulation has used. Time for which it had no core is not its own.
  private func workTime(in status: SchedulerInbox.Status, during passed: Duration) -> (
    Duration, isWorking: Bool
  ) {
    guard let thread = status.holder?.thread, let reading = Duration.reading(thread.clock) else {
      return status.standstill?.hasTaskRunningAway == true ? (passed, true) : (.zero, false)
    }
    guard let last = record.readings.updateValue(reading, forKey: thread.id) else {
      return (.zero, true)
    }
    // The thread may have worked since a much earlier look, between other threads' turns.
    return (min(max(reading - last, .zero), passed * 4), reading != last)
  }

  private func counts(
    for standstill: Standstill, of run: SimulatedRun, at progress: Int, isNew: Bool,
    passed: Duration
  ) -> [(limit: SimulationLimit, time: Duration, progress: Int)] {
    switch standstill.reason {
    case .realWork: return [(.realWork, passed, progress)]
    case .mainThread:
      // Most such waits are short, and only a blocked job can be what the main thread waits for.
      let quiet = !isNew && standstill.hasBlockedJobs ? askForQuiet(run, at: progress) : nil
      let isBlocked = quiet?.willMainThreadWake == false
      return [
        (.heldUp, passed, progress), (.blockedMainThread, isBlocked ? passed * 2 : .zero, progress),
      ]
    case .workAway, .notQuiet:
      let quiet = askForQuiet(run, at: progress)
      let isStuck = quiet != nil && standstill.reason == .workAway
      if isStuck { SharedStatics.breakDeadlock(with: run) }
      let leftovers = (SimulationLimit.leftovers, passed, progress)
      guard SimulationQueue.blocksWholePool else {
        return [(.heldUp, passed, progress), leftovers]
      }
      // If no thread can wake, there is no need to wait the limit out.
      let time = isStuck && isCertain(quiet) ? .longestDelay : passed
      return [(.blockedPool, time, progress), leftovers]
    case .heldOutside, .nothingToDo:
      let isQuiet = askForQuiet(run, at: progress) != nil
      if isQuiet, standstill.reason == .heldOutside { SharedStatics.breakDeadlock(with: run) }
      return [(.answer, isQuiet ? passed * 2 : .zero, progress), (.heldUp, passed, progress)]
    }
  }

  /// Keeps a question open with the process's monitor, and hands its answer to the scheduler.
  ///
  /// It asks at one tick and reads the answer at the next, so a quiet process shows at every other one.
  private func askForQuiet(_ run: SimulatedRun, at progress: Int) -> ProcessMonitor.Quiet? {
    guard let question = record.question else {
      // Only the first answer is urgent. Acting on the later ones at once would make a busy loop.
      record.question = Question(isUrgent: record.lastAnswered != progress)
      return nil
    }
    guard let quiet = question.answer.value else { return nil }
    (record.question, record.lastAnswered) = (nil, progress)
    let (isCertain, external) = (isCertain(quiet), run.world.scheduler.external)
    run.world.scheduler.post {
      external.didFindQuiet(at: progress)
      if isCertain {
        external.didFindSettled(at: progress, after: WaitTimeout(.deadlock, after: .zero))
      }
    }
    return quiet
  }

  /// Whether no thread will wake by itself, nor by a real timer or a child process.
  private func isCertain(_ quiet: ProcessMonitor.Quiet?) -> Bool {
    quiet?.isCertain == true && !us_has_real_delay()
  }

  // MARK: Acting

  func didReach(_ limit: SimulationLimit, length: Duration) {
    guard let run = record.run else { return }
    let (timeline, scheduler, stall) = (run.timeline, run.world.scheduler, record.stall)
    let cause = { [now = timeline.elapsed] in
      "The simulation cannot move on from \(now.readable): " + $0
    }
    switch limit {
    case .work:
      stopEndlessWork(
        of: run, cause: cause("its tasks have run for \(length.readable) without all waiting."))
    case .unseenWait:
      stop(
        run,
        because: Wording.paragraphs(
          cause(
            "a job has been blocked for \(length.readable) of real time, in a way that it cannot see."
          ),
          place(of: record.holder).map { "It is in \($0.text)." },
          "Look for real I/O, or a lock or queue that work outside the simulation holds. "
            + "If it only needs longer, raise timeline.limits.busy."))
    case .realWork:
      guard case .realWork(let name) = stall else { return }
      let (headline, setting) = (
        cause("it has waited for \(name) for \(length.readable) of real time."),
        timeline.limits.busy < timeline.limits.stuck ? "busy" : "stuck"
      )
      run.fail { [world = run.world] in
        Wording.paragraphs(
          headline, DeadlockReport.list(in: world),
          "Time stands still while a child process runs, or a named host may answer. Start a server "
            + "before the simulation. If it only needs longer, raise timeline.limits.\(setting).")
      }
    case .answer:
      scheduler.post { [progress = record.progress] in
        scheduler.external.didFindSettled(
          at: progress, after: WaitTimeout(.noAnswer, after: length))
      }
    case .heldUp:
      guard stall != .nothingToDo, stall != .heldOutside else {
        return didReach(.answer, length: timeline.limits.stuck)
      }
      let message = timeline.diagnosis(
        cause("for \(length.readable) a job has been held up outside it."),
        fix:
          "Look for what blocks the main thread, a shared actor or an executor that the test uses.")
      // Its end would need the main thread too.
      stall == .mainThread ? run.abandon(because: message) : stop(run, because: message)
    case .blockedMainThread: scheduler.post { scheduler.external.hasMainThreadStayedBlocked = true }
    case .blockedPool: stop(run, because: SimulationQueue.poolIsBlocked)
    case .leftovers:
      scheduler.post { if scheduler.budget != nil { scheduler.external.awaitsWorkAway = false } }
    case .stopping: giveUp(on: run)
    }
  }

  private func stop(_ run: SimulatedRun, because message: String) {
    guard record.stop == nil else { return }
    record.stop = (message, record.progress)
    run.fail { message }
  }

  private func stopEndlessWork(of run: SimulatedRun, cause: String) {
    let (timeline, order) = (run.timeline, UncheckedSendable(run.world.scheduler.order))
    let sampled = place(of: record.holder)
    @Sendable func message(at place: CodeAddress.Description?, isPolling: Bool) -> String {
      timeline.diagnosis(
        Wording.paragraphs(cause, place.map { "It was last seen in \($0.text)." }),
        fix: isPolling
          ? "A task polls with Task.yield(), so time cannot pass. Put a Task.sleep in its loop, or await what it polls for."
          : "Look for a loop that never waits. Time stands still while code runs, so a loop that watches a clock "
            + "needs a sleep. If it only needs longer, raise timeline.limits.busy."
      )
    }
    record.stop = (
      message(at: sampled, isPolling: false), run.world.scheduler.inbox.status.progress
    )
    // This runs in a job, and so with the turn.
    run.fail {
      let busy = order.value.busy
      let place = CodeAddress.firstOfUsers(in: busy.places) ?? sampled
      return message(at: place, isPolling: busy.taskYields * 8 > busy.jobs)
    }
  }

  /// Where in the user's code a thread is. A sample often falls into a library, so it takes several.
  private func place(of carrier: Carrier?) -> CodeAddress.Description? {
    guard let thread = carrier?.thread else { return nil }
    return CodeAddress.firstOfUsers(
      in: (0..<16).flatMap { _ in CallStack(us_sample(thread.handle)).addresses })
  }

  /// The job that has the turn has not come to a lock or an `await` since the run was stopped.
  private func giveUp(on run: SimulatedRun) {
    guard let holder = record.holder, let message = record.stop?.message else { return }
    guard holder.isBorrowed else { return run.abandon(because: message) }
    let reporter = run.timeline.reporter
    printNote(
      Wording.paragraphs(
        "\(reporter.site): \(reporter.test.name ?? "a test") has failed. \(message)",
        "The \(holder.isMain ? "main" : "test's") thread cannot be got back, so the process ends here."
      ))
    fflush(nil)
    _exit(1)
  }
}
