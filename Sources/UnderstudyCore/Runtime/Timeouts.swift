/// Gives the waits of one timeline, or of one mock that has none, their limits.
package final class Timeouts: TestRun.Member {
  private struct State {
    var limits = Limits()
    var progress = 0
    var movers = 0
    /// Counts what may bring an answer nearer: each step of a `run`.
    var steps = 0
    var turns = (awaited: 0, held: 0)
    /// How many waits for an answer have a limit that is running.
    var openWaits = 0
    var waitCount = 0
    /// How to cancel each wait that only the test can end, in order.
    var waitsForTest: [Int: @Sendable () -> Void] = [:]
    /// In a simulation, how to give up each wait for an answer.
    var waitsForAnswers: [Int: @Sendable () -> Void] = [:]
    var transcript: @Sendable () -> String? = { nil }

    /// No answer can be expected while the test only waits for its turn.
    var isPaused: Bool { turns.awaited > 0 && turns.held == 0 }
  }

  package let reporter: FailureReporter
  package let monitor: any WorkMonitor
  private let state = Locked(State())

  init(reporter: FailureReporter, monitor: any WorkMonitor = ProcessMonitor.shared) {
    self.reporter = reporter
    self.monitor = monitor
    enroll()
  }

  package var limits: Limits {
    get { state.withLock { $0.limits } }
    set {
      guard newValue.isAccepted(by: reporter) else { return }
      let isInUse = state.withLock { state in
        state.limits = newValue
        return state.progress > 0
      }
      if isInUse { Deadlines.shared.limitsDidChange() }
    }
  }

  /// Has its waits cancelled when the caller's test ends.
  func enroll() { TestRun.current?.add(self) }

  /// Gives up a wait for an answer after `limit` of time at rest: by default, `limits.stuck`.
  @discardableResult
  package func limit<Value>(_ wait: Wait<Value>, to limit: Duration? = nil) -> Wait<Value> {
    state.withLock { $0.openWaits += 1 }
    wait.whenEnded { [state] _ in state.withLock { $0.openWaits -= 1 } }
    // A limit of zero asks only for rest, which no progress may put off.
    return limitAnswer(wait, to: limit) { limit == .zero ? 0 : $0.isPaused ? nil : $0.steps }
  }

  /// Does the same for a `run` with nothing scheduled. The waits inside it know more, and go first.
  func limitIdleRun(_ wait: Wait<Void>) -> Wait<Void> {
    limitAnswer(wait, to: nil) { $0.isPaused || $0.openWaits > 0 ? nil : 0 }
  }

  /// Gives up a wait for the end of a step, well before that would fail the test.
  func limitStep(_ wait: Wait<Void>, behindOtherTests: Bool = false) -> Wait<Void> {
    keep(wait) { [self] in Countdown.Terms(busy: (behindOtherTests ? busyLimit : limits.busy) / 10)
    }
  }

  /// Starts the limits on waits for an answer again.
  func noteStep() { state.withLock { $0.steps += 1 } }

  /// Counts the turns at something shared that the test waits for, and those that it has.
  package func noteTurns(awaited: Int = 0, held: Int = 0) {
    state.withLock { $0.turns = ($0.turns.awaited + awaited, $0.turns.held + held) }
  }

  /// Gives up a wait for work that may be another test's, once `progress` has long stood still.
  @discardableResult
  package func limitBusy<Value>(
    _ wait: Wait<Value>, progress: @escaping @Sendable () -> Int = { 0 }
  ) -> Wait<Value> {
    keep(wait) { [self] in
      Countdown.Terms(busy: busyLimit, blocking: min(limits.stuck, busyLimit), progress: progress())
    }
  }

  /// Watches a wait that only the test can end, as by moving time. If the test does nothing for
  /// `limits.stuck`, it fails with what `explain` says, and the wait is given up.
  package func limitUnattended<Value>(
    _ wait: Wait<Value>, explain: @escaping @Sendable (_ limit: Duration) -> String
  ) {
    list(wait, in: \.waitsForTest) { wait.cancel() }
    // A simulation finds by itself that nothing can go on.
    guard !monitor.ownsWork else { return }
    noteProgress()
    // A mock in an XCTest's stored property is older than its test.
    let (test, run) = (reporter.test, TestRun.current)
    keep(wait) { [self] in
      // What a finished test has left asleep holds up nobody.
      let isOver = (run?.phase ?? .running) != .running || (test.isOver && run?.isTest != true)
      let rest = isOver ? Deadlines.longestWait : limits.stuck
      let progress = state.withLock { $0.movers == 0 ? $0.progress : nil }
      return Countdown.Terms(rest: rest, blocking: rest, progress: progress)
    } explain: { [reporter] timeout in
      timeout.description = explain(timeout.limit)
      if reporter.isNew("unattended") { reporter.fail(timeout.description) }
    }
  }

  /// Gives up the oldest wait for an answer, since none can come.
  package func reportDeadlock() {
    state.withLock { $0.waitsForAnswers.min { $0.key < $1.key } }?.value()
  }

  /// Starts the limit on unattended waits again. It stands still while there are `movers` of time.
  package func noteProgress(movers change: Int = 0) {
    state.withLock { ($0.progress, $0.movers) = ($0.progress + 1, $0.movers + change) }
  }

  /// A wait for the work to come to rest.
  package func rest() -> Wait<Void> {
    let wait = Wait<Void>()
    let withdraw = monitor.whenIdle { wait.answer(()) }
    // A monitor that runs the work limits it itself.
    guard !monitor.ownsWork else { return wait }
    wait.whenEnded { _ in withdraw() }
    return limitBusy(wait)
  }

  /// A wait for `action` to have run on the main thread. If it is given up, the action never runs.
  package func onMainThread(_ action: @escaping () -> Void) -> Wait<Void> {
    let (started, finished) = (Wait<Void>(), Wait<Void>())
    started.whenEnded { if case .givenUp = $0 { finished.end($0) } }
    MainThread.enqueue {
      guard started.answer(()) else { return }
      action()
      finished.answer(())
    }
    if !monitor.ownsWork { limitBusy(started) }
    return finished
  }

  /// Waits for rest without failing.
  package func awaitIdle() async {
    let (wait, process) = (rest(), monitor as? ProcessMonitor)
    // Beside a thread that never stops, each test would otherwise end with the whole limit.
    if process?.hasEndlessWork == true { keep(wait) { Countdown.Terms(busy: .seconds(1)) } }
    guard case .givenUp = await wait.outcomeEvenIfCancelled(), !limits.isBusySet else { return }
    process?.noteEndlessWork()
  }

  package func cancelWaits() -> Bool {
    let waits = state.withLock { $0.waitsForTest }.sorted { $0.key < $1.key }
    for (_, cancel) in waits { cancel() }
    return !waits.isEmpty
  }

  package var transcriptText: String? { state.value.transcript() }

  func provideTranscript(_ text: @escaping @Sendable () -> String?) {
    state.withLock { $0.transcript = text }
  }

  /// XCTest runs one test at a time, so there all work is the test's own.
  package var busyLimit: Duration {
    let (limits, test) = (limits, reporter.test)
    return limits.isBusySet || (test.test == nil && test.run != nil)
      ? limits.busy : Deadlines.longestWait
  }

  private func limitAnswer<Value>(
    _ wait: Wait<Value>, to limit: Duration?, progress: @escaping @Sendable (State) -> Int?
  ) -> Wait<Value> {
    if monitor.ownsWork {
      list(wait, in: \.waitsForAnswers) { wait.end(.givenUp(WaitTimeout(.deadlock, after: .zero))) }
    }
    return keep(wait) { [self] in
      let (rest, progress) = (limit ?? limits.stuck, state.withLock { progress($0) })
      return Countdown.Terms(rest: rest, busy: busyLimit, blocking: rest, progress: progress)
    }
  }

  /// Keeps `end` in a table for as long as the wait lasts.
  private func list<Value>(
    _ wait: Wait<Value>, in table: WritableKeyPath<State, [Int: @Sendable () -> Void]> & Sendable,
    end: @escaping @Sendable () -> Void
  ) {
    let id = state.withLock { state in
      state.waitCount += 1
      state[keyPath: table][state.waitCount] = end
      return state.waitCount
    }
    wait.whenEnded { [state] _ in _ = state.withLock { $0[keyPath: table].removeValue(forKey: id) }
    }
  }

  @discardableResult
  private func keep<Value>(
    _ wait: Wait<Value>, on terms: @escaping @Sendable () -> Countdown.Terms,
    explain: @escaping @Sendable (inout WaitTimeout) -> Void = { _ in }
  ) -> Wait<Value> {
    let id = Deadlines.shared.add(
      Deadlines.Deadline(terms: terms) {
        wait.blocked
      } expire: { timeout in
        var timeout = timeout
        explain(&timeout)
        wait.end(.givenUp(timeout))
      })
    wait.whenEnded { _ in Deadlines.shared.remove(id) }
    return wait
  }
}
