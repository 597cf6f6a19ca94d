extension Timeline {
  /// Fails the test if a timer, a sleeper or any other event is still scheduled.
  ///
  /// Call it last, to find leaks. If a task has just been cancelled, `await settle()` first.
  public func expectNothingScheduled(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    guard let pending = pendingSummary else { return }
    let count = pendingCount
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
    return state.withLock { $0.queue.count }
  }

  var pendingSummary: String? {
    reconcileParticipants()
    let queue = state.withLock { $0.queue }
    guard queue.count > 0 else { return nil }
    let entries = queue.upcoming(10).map { event in
      Transcript.Entry(
        text: event.label + (event.location.map { " (\($0))" } ?? ""),
        tick: event.due.nanoseconds, source: event.kind)
    }
    let rest = queue.count > entries.count ? ["and \(queue.count - entries.count) more"] : []
    return (["Pending:"] + (Transcript.table(entries) + rest).map { "  " + $0 })
      .joined(separator: "\n")
  }
}
