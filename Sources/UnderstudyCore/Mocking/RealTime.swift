import Foundation

/// The time of a mock that has no timeline. Its delays are real, and it keeps no transcript.
struct RealTime: MockTime {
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
    if delay > .zero { PendingRealDelays.add(id, of: delay, for: runtime.timeouts.reporter) }
    // The wait ends only once, so at most one thread runs the action.
    let action = UncheckedSendable(event.action)
    let fire: @Sendable () -> Void = { if wait.answer(()) { action.value?() } }
    let timer = RealTimer(after: delay) { needsMainThread ? MainThread.enqueue(fire) : fire() }
    wait.whenEnded { _ in
      timer.cancel()
      PendingRealDelays.remove(id)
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
}
