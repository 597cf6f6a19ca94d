/// Gives the waits of one timeline or mock their deadlines in real time.
///
/// `WaitReason.terms` says how long each wait may last. This type holds the inputs of that table:
/// the user's limits, and counters of what the test is doing.
package final class Timeouts: Sendable {
  struct Activity {
    /// Counts the events that `run` fires. Each may bring an awaited answer closer.
    var steps = 0
    /// Counts the calls that show that the test is still using its timeline.
    var actions = 0
    /// How many calls are moving or holding time.
    var callsMovingTime = 0
    var awaitedAnswers = 0
    /// How many shared resources, such as `URLSession.shared`, the test is queued for, and how many
    /// it holds.
    var places = (awaited: 0, held: 0)
    var isOver = false

    /// While the test is only queued for a shared resource, its code cannot be expected to answer.
    var isOnlyQueuing: Bool { places.awaited > 0 && places.held == 0 }
  }

  private struct State {
    var limits = Limits()
    var activity = Activity()
    var waitCount = 0
    var hasGivenUpOnWork = false
    /// A closure to cancel each wait that only the test can end, numbered in the order in which
    /// they began.
    var waitsForTest: [Int: @Sendable () -> Void] = [:]
  }

  package let reporter: FailureReporter
  private let state = Locked(State())

  package init(reporter: FailureReporter) { self.reporter = reporter }

  package var limits: Limits {
    get { state.withLock { $0.limits } }
    set {
      guard newValue.isAccepted(by: reporter) else { return }
      let isInUse = state.withLock { state in
        (state.limits, state.hasGivenUpOnWork) = (newValue, false)
        return state.activity.actions > 0
      }
      if isInUse { Deadlines.shared.limitsDidChange() }
    }
  }

  /// Set once a wait for idle has timed out, so that later calls do not report the same failure.
  var hasGivenUpOnWork: Bool {
    get { state.withLock { $0.hasGivenUpOnWork } }
    set { state.withLock { $0.hasGivenUpOnWork = newValue } }
  }

  /// The limit on waiting for work that may belong to another test. Such work must not fail this
  /// test, so `limits.busy` applies only if the user has set it or no other test can be running.
  package var sharedWorkLimit: Duration {
    let limits = limits
    return limits.isBusySet || reporter.test.isAloneInProcess ? limits.busy : Deadlines.longestWait
  }

  /// Restarts the countdown of every wait for an answer.
  func noteStep() { state.withLock { $0.activity.steps += 1 } }

  /// Restarts the countdown of every wait for the test. Those are paused while `callsMovingTime` is
  /// above zero.
  package func noteAction(callsMovingTime change: Int = 0) {
    state.withLock { state in
      state.activity.actions += 1
      state.activity.callsMovingTime += change
    }
  }

  package func notePlacesInLine(awaited: Int = 0, held: Int = 0) {
    state.withLock { state in
      state.activity.places.awaited += awaited
      state.activity.places.held += held
    }
  }

  /// Gives up a wait once the real time that its reason allows has passed.
  package func setDeadline<Value>(of wait: Wait<Value>, for reason: WaitReason) {
    if case .answer = reason {
      state.withLock { $0.activity.awaitedAnswers += 1 }
      wait.whenEnded { [state] _ in state.withLock { $0.activity.awaitedAnswers -= 1 } }
    }
    // A mock in an XCTest's stored property is created before its test starts, so the caller's test
    // run is used if there is one.
    var callersRun: TestRun?
    if case .test = reason {
      noteAction()
      callersRun = TestIdentity.ofCaller().run
    }
    let id = Deadlines.shared.add(
      Deadlines.Deadline { [self, callersRun] in
        var (limits, activity) = state.withLock { ($0.limits, $0.activity) }
        activity.isOver =
          callersRun?.isTest == true ? callersRun?.phase != .running : reporter.test.isOver == true
        return reason.terms(limits: limits, sharedWorkLimit: sharedWorkLimit, activity: activity)
      } isBlocking: { busy in
        guard case .endOfStep(let senders) = reason else { return wait.blocked == busy }
        return busy.isStall && senders.contains(where: \.isRunning)
      } expire: { [reporter] timeout in
        var timeout = timeout
        if case .test(let explain) = reason {
          timeout.description = explain(timeout.limit)
          if reporter.isNew("unattended") { reporter.fail(timeout.description) }
        }
        wait.end(.givenUp(timeout))
      })
    wait.whenEnded { _ in Deadlines.shared.remove(id) }
  }

  /// Arranges for a wait that only the test can end to be cancelled when the test ends.
  package func cancelWithTest<Value>(_ wait: Wait<Value>) {
    let id = state.withLock { state in
      state.waitCount += 1
      state.waitsForTest[state.waitCount] = { wait.cancel() }
      return state.waitCount
    }
    wait.whenEnded { [state] _ in _ = state.withLock { $0.waitsForTest.removeValue(forKey: id) } }
  }

  func cancelWaitsForTest() -> Bool {
    let waits = state.withLock { $0.waitsForTest }.sorted { $0.key < $1.key }
    for (_, cancel) in waits { cancel() }
    return !waits.isEmpty
  }
}
