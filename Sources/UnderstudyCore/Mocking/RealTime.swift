import Foundation

/// The time of a mock that has no timeline. Its delays are real, and it keeps no transcript.
struct RealTime: MockTime {
  /// Each delay that is pending in the process, with the reporter of its mock.
  private static let pending = Locked<[ObjectIdentifier: (FailureReporter, Duration)]>([:])

  let runtime: any Runtime

  init(reporter: FailureReporter) {
    runtime = ObservedRuntime(reporter: reporter)
    enroll(in: reporter.test.run)
  }

  var choices: Choices? { nil }
  var now: Date { Date() }
  var wallClock: (now: Date, wasShown: Bool) { (Date(), true) }
  var elapsed: Duration { .zero }
  var races: (any RaceOrder)? { nil }
  var transcriptEnding: String? { nil }

  func note(_ text: EventLabel, kind: EventKind, raceKey: String?, awaitedBy awaiter: WeakTask?) {}

  func enroll(in run: TestRun?) { run?.add(runtime) }

  func schedule(_ event: Event, after delay: Duration, order: TieOrder) -> ScheduledEvent {
    let wait = Wait<Void>()
    let (id, needsMainThread) = (ObjectIdentifier(wait), event.options.has(.onMain))
    if delay > .zero { Self.pending.withLock { $0[id] = (runtime.timeouts.reporter, delay) } }
    // The wait ends only once, so at most one thread runs the action.
    let action = UncheckedSendable(event.action)
    let fire: @Sendable () -> Void = { if wait.answer(()) { action.value?() } }
    let timer = RealTimer(after: delay) { needsMainThread ? MainThread.enqueue(fire) : fire() }
    wait.whenEnded { _ in
      timer.cancel()
      _ = Self.pending.withLock { $0.removeValue(forKey: id) }
    }
    return ScheduledEvent(target: .other { wait.cancel() })
  }

  func schedule<Value>(
    _ event: Event, after delay: Duration, order: TieOrder, awaitedBy wait: Wait<Value>
  ) {
    guard delay > .longestDelay else {
      let scheduled = schedule(event, after: delay, order: order)
      return wait.whenEnded { _ in scheduled.cancel() }
    }
    runtime.watch(
      wait,
      for: .test { [label = event.label] limit in
        """
        A task has waited \(limit.readable) of real time, and nothing has answered.

        Pending: \(label.text)

        Give the answer before awaiting it, or start the work in a Task and answer then.
        """
      })
  }

  /// Gives a hint for each mock of a timeline's test that has a real delay pending. A test that
  /// advances a timeline meanwhile has most likely forgotten to pass it to that mock.
  static func pointOutPendingDelays(to timeline: FailureReporter) {
    let pending = pending.value
    guard !pending.isEmpty else { return }
    // The shortest is the stub's own delay, and not the request's timeout.
    for (mock, delay) in pending.values.sorted(by: { $0.1 < $1.1 })
    where mock.test.isSameTest(as: timeline.test) && mock.isNew("real delay") {
      mock.hint(
        """
        The \(mock.name) made at \(mock.site) has no timeline, so its delay of \(delay.readable) \
        passes in real time, and moving the timeline does not end it.

        Make the mock with timeline: timeline.
        """)
    }
  }
}
