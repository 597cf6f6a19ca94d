extension Timeline {
  /// Fails the test if a timer, a sleeper or any other event is still scheduled.
  ///
  /// Call it last, to find leaks. If a task has just been cancelled, `await settle()` first.
  public func expectNothingScheduled(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let count = pendingCount
    guard let pending = pendingSummary else { return }
    reporter.fail(
      Wording.paragraphs(
        "Expected nothing to be scheduled at \(elapsed.readable), but "
          + "\(Wording.count(count, "event")) \(count == 1 ? "is" : "are") pending.",
        pending, transcriptEnding,
        "Invalidate the timer or cancel the task when its owner is done, or let it finish first."),
      at: CallSite(fileID, filePath, line))
  }

  /// How many events are scheduled and have neither fired nor been cancelled.
  public var pendingCount: Int {
    reconcileParticipants()
    runAllRacingWork()
    return state.withLock { $0.queue.count }
  }

  /// A failure that shows what is pending and how the transcript ends.
  package func diagnosis(_ cause: String, fix: String) -> String {
    Wording.paragraphs(cause, pendingSummary, transcriptEnding, fix)
  }

  func stuckMessage(after timeout: WaitTimeout) -> String {
    let nothing = "nothing is \(pendingCount == 0 ? "scheduled" : "ever due")."
    let gaveUp = "Gave up after \(timeout.limit.readable) of real time (timeline.limits.stuck)."
    guard let waiting = waits.monitor.unfinishedWork else {
      return diagnosis(
        "The timeline is stuck at \(elapsed.readable): run is still waiting, and \(nothing)",
        fix: """
          \(gaveUp)
          The code may be waiting on a real clock, or on a mock that has no timeline.
          Pass timeline.clock to the code, and make each mock with timeline: timeline.
          If it calls Task.sleep and takes no clock, use Simulation.run (UnderstudySimulation).
          """)
    }
    return diagnosis(
      "The simulation is deadlocked at \(elapsed.readable): every task waits, and \(nothing)\n\n"
        + waiting,
      fix: "Look for a continuation that is never resumed, tasks that wait for each other, or a "
        + "shared task that was cancelled with an earlier simulation."
        + (timeout.cause == .deadlock ? "" : "\n" + gaveUp))
  }

  private var pendingSummary: String? {
    reconcileParticipants()
    var queue = state.withLock { $0.queue }
    guard queue.count > 0 else { return nil }
    let entries = queue.take(first: 10).map { event in
      Transcript.Entry(
        text: event.label + (event.location.map { " (\($0))" } ?? ""),
        tick: event.due.nanoseconds, source: event.kind)
    }
    let rest = queue.count > 0 ? ["and \(queue.count) more"] : []
    return (["Pending:"] + (Transcript.table(entries) + rest).map { "  " + $0 })
      .joined(separator: "\n")
  }
}
