/// The limits of one timeline or mock, and the real deadlines that they give its waits.
///
/// `WaitReason.terms` says how long each wait may last. This keeps what that table reads: the user's
/// limits, and counts of what the test is doing.
package final class Timeouts: Sendable {
  struct Activity {
    /// Counts the events that a `run` fires, each of which may bring an answer nearer.
    var steps = 0
    /// Counts what shows that the test attends to its timeline.
    var actions = 0
    /// How many calls are moving or holding time.
    var movers = 0
    var awaitedAnswers = 0
    /// The test's places in a line for something that tests share.
    var places = (awaited: 0, held: 0)
    var isOver = false

    /// No answer can be expected while the test only waits in line.
    var isOnlyQueuing: Bool { places.awaited > 0 && places.held == 0 }
  }

  private struct State {
    var limits = Limits()
    var activity = Activity()
    var waitCount = 0
    var hasGivenUpOnWork = false
    /// How to cancel each wait that only the test can end, by order of beginning.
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

  /// Set when the work would not become idle, so that later calls do not report it again.
  var hasGivenUpOnWork: Bool {
    get { state.withLock { $0.hasGivenUpOnWork } }
    set { state.withLock { $0.hasGivenUpOnWork = newValue } }
  }

  /// How long to wait for work that may be another test's, which must not fail this one.
  package var patience: Duration {
    let limits = limits
    return limits.isBusySet || reporter.test.isAloneInProcess ? limits.busy : Deadlines.longestWait
  }

  /// Starts the limits on waits for an answer again.
  func noteStep() { state.withLock { $0.activity.steps += 1 } }

  /// Starts the limits on waits for the test again. They stand still while there are `movers`.
  package func noteAction(movers change: Int = 0) {
    state.withLock { state in
      state.activity.actions += 1
      state.activity.movers += change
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
    // A mock in an XCTest's stored property is older than its test, so the caller's run counts too.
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
        return reason.terms(limits: limits, patience: patience, activity: activity)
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

  /// Has a wait that only the test can end cancelled when the test ends.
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
