/// Words the failures that show a timeline's pending events and the end of its transcript.
struct TimelineDiagnosis {
  /// How many pending events a failure lists.
  private static let listedEvents = 10

  let timeline: Timeline

  /// An explored run's report shows the transcript itself, so its failures leave it out.
  var transcriptEnding: String? { timeline.choices == nil ? timeline.transcript.ending() : nil }

  func message(_ cause: String, fix: String) -> String {
    Wording.paragraphs(cause, pendingEvents, transcriptEnding, fix)
  }

  func unmetCondition(within limit: Duration?) -> String {
    let now = timeline.elapsed.readable
    let cause =
      limit.map { "within \($0.readable), but it still does not at \(now)" }
      ?? "at some time, but it does not at \(now), and no event is left to change that"
    let hasEventToCome = timeline.pendingCount > 0 && timeline.agenda.delayOfNextEvent != nil
    return message(
      "Expected the condition to hold \(cause).",
      fix: limit != nil && hasEventToCome
        ? "If what it waits for is pending, allow more time."
        : "Check that the work was started, and that what it waits for is on this timeline.")
  }

  func leakedEvents(count: Int) -> String {
    message(
      "Expected nothing to be scheduled at \(timeline.elapsed.readable), but "
        + "\(Wording.count(count, "event")) \(count == 1 ? "is" : "are") pending.",
      fix: "Invalidate the timer or cancel the task when its owner is done, or let it finish first."
    )
  }

  private var pendingEvents: String? {
    timeline.noticeUnannouncedChanges()
    timeline.runtime.races?.endStep()
    var queue = timeline.agenda.queue
    guard queue.count > 0 else { return nil }
    let entries = queue.take(first: Self.listedEvents).map { event in
      Transcript.Entry(
        label: .text(event.label.text + (event.location.map { " (\($0))" } ?? "")),
        tick: event.due.nanoseconds, source: event.kind)
    }
    let rest = queue.count > 0 ? ["and \(queue.count) more"] : []
    return (["Pending:"] + (Transcript.table(entries) + rest).map { "  " + $0 })
      .joined(separator: "\n")
  }
}
