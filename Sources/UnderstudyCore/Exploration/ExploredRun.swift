/// One run of an exploration. Whoever carries it out, on a timeline or in a simulation, says here how it
/// went.
package final class ExploredRun: Sendable {
  package let choices: Choices
  package let limits: Limits
  package let capture = FailureCapture(takesIssues: true)
  let testRun = TestRun()
  private let site: CallSite
  private let madeAt = Duration.uptime
  private let state: Locked<(trial: Trial, isLast: Bool)>

  init(_ request: SearchPlan.Request, at site: CallSite) {
    (choices, limits, self.site) = (request.choices, request.limits, site)
    state = Locked((Trial(choices: choices), false))
  }

  var trial: Trial { state.value.trial }

  var isLast: Bool { state.value.isLast }

  package func fail(_ message: String) { capture.add(CapturedFailure(message, at: site)) }

  /// Call it when the test's body has ended. Later failures do not count.
  ///
  /// `begunAt` is the uptime at which its turn came, if it had to wait for that.
  package func finish(
    on timeline: Timeline, throwing error: (any Error)?, taskOrder: (any TaskOrder)? = nil,
    begunAt: Duration? = nil
  ) {
    // An error after a failure is its echo, as from #require.
    if let error, capture.failures.isEmpty, !Task.isCancelled { fail("Caught error: \(error)") }
    let trial = Trial(
      choices: choices, failures: capture.failures, departures: choices.departures,
      transcript: timeline.transcript, taskOrder: taskOrder, realTime: .uptime - (begunAt ?? madeAt)
    )
    state.replace(\.trial, with: trial)
  }

  /// Notes, after `finish`, the tasks that even cancelling did not wake, by where they began.
  package func didLeaveParked(_ tasks: Set<String>, failure message: String) {
    state.withLock { $0.trial.parked = (tasks, CapturedFailure(message, at: site)) }
  }

  /// Ends the exploration after this run, because the test has been skipped.
  package func makeLast() { state.replace(\.isLast, with: true) }
}

/// The steps of a run's tasks.
package protocol TaskOrder: Sendable {
  /// Making it is slow.
  var chart: Chart { get }

  /// The real work that took part, whose timing no seed decides.
  var outsideWork: [String] { get }
}
