/// How the work of one timeline, or of one mock that has none, gets run.
///
/// There are two. `ObservedRuntime` leaves the work to the system and watches the whole process. A
/// simulation runs the work itself, one job at a time. No caller asks which it has.
///
/// Time moves in steps. A step begins with an event and ends when the work is *idle*: nothing runs,
/// and nothing is queued to run. The loop that moves time makes these calls, in this order:
///
/// 1. `idle()`, and it waits for the result.
/// 2. `acceptRequests()`. If that accepts any, they may have set off work, so it begins again.
/// 3. `endStep()`, after which the next event is known. It fires that, through `onMainThread` if need be.
///
/// Any thread may call any method. None calls the user's code with a lock held.
package protocol Runtime: TestRun.Participant {
  var timeouts: Timeouts { get }

  /// A wait that ends when the work is next idle, or is given up if that never comes.
  func idle() -> Wait<Void>

  /// Sees to it that a wait ends: it is given up once no answer can be expected.
  @discardableResult
  func watch<Value>(_ wait: Wait<Value>, for reason: WaitReason) -> Wait<Value>

  /// A wait for `action` to have run on the main thread. If it is given up, the action never runs.
  func onMainThread(_ action: @escaping () -> Void) -> Wait<Void>

  /// Runs a loop until it has ended, or the calling task is cancelled.
  func drive(_ loop: some WaitingLoop, isolation: isolated (any Actor)?) async

  /// Whether the work goes on while the caller blocks, so that a synchronous call can wait for idle.
  var runsWhileCallerBlocks: Bool { get }

  /// Runs a loop until it has ended, and blocks the caller meanwhile.
  func driveBlocking(_ loop: some WaitingLoop)

  /// Runs what real I/O has brought, as part of the work. It is never lost, and holds off `idle`.
  func takeIn(_ action: @escaping @Sendable () -> Void)

  /// Accepts an arrival, now or later in its step, in an order that is the same on every run.
  func admit(_ arrival: Arrival)

  /// Accepts the requests that wait, up to one that goes on elsewhere. Returns whether there was any.
  @discardableResult
  func acceptRequests() -> Bool

  /// Accepts the events and lines that wait.
  func endStep()

  /// What has been admitted and not accepted yet, in order.
  var waitingArrivals: [Arrival] { get }

  /// Whether the next event of this instant fires before the work that the last one has woken.
  func overlapsWork(ofEvent label: String, choices: Choices) -> Bool

  /// A list of the work that waits, where that is known.
  var blockedWork: String? { get }

  /// Says why a `run` with nothing scheduled cannot go on. `facts` is a clause about the events.
  func explainStuck(at time: Duration, facts: String, after timeout: WaitTimeout) -> Diagnosis
}

/// What went wrong and what to do about it. A timeline puts what is pending between the two.
package typealias Diagnosis = (cause: String, fix: String)

/// A loop that does not wait itself, but hands each wait to whoever drives it.
package protocol WaitingLoop: Sendable {
  /// Goes on from the outcome of its last wait. Returns the next, or nil once it has ended.
  func proceed(after outcome: Wait<Void>.Outcome?) -> Wait<Void>?
}

extension WaitingLoop {
  /// Drives the loop by blocking the thread.
  package func runBlocking() {
    var outcome: Wait<Void>.Outcome?
    while let wait = proceed(after: outcome) { outcome = wait.block() }
  }
}

extension Runtime {
  /// For the callers that cannot wait for idle between two requests.
  func acceptAllRequests() { while acceptRequests() {} }

  package func cancelWaits() -> Bool { timeouts.cancelWaitsForTest() }
}
