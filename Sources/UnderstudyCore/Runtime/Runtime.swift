/// Runs the work of one timeline, or of one mock that has none.
///
/// There are two. `ObservedRuntime` leaves the work to the system and watches the whole process. A
/// simulation runs the work itself, one job at a time.
///
/// Time moves in steps. A step begins with an event and ends when the work is *idle*: nothing runs,
/// and nothing is queued to run. A call that moves time makes a `Goal`, and calls `begin`, then
/// `pursue` until the goal has an outcome other than a pause, and then `end`.
///
/// Any thread may call any method. None calls the user's code with a lock held.
package protocol Runtime: TestRun.Participant {
  var timeouts: Timeouts { get }

  // MARK: Moving time

  /// From now until `end`, no older goal moves the timeline unless this one is a `run`.
  func begin(_ goal: Goal)

  /// Carries out the goal's steps until it has an outcome, or the calling task is cancelled.
  func pursue(_ goal: Goal, isolation: isolated (any Actor)?) async -> Goal.Outcome

  func end(_ goal: Goal)

  /// Does all three for a synchronous caller, and asks `goesOn` at each pause.
  ///
  /// It lets the work run between events only where that can go on while the caller blocks.
  func pursueBlocking(_ goal: Goal, while goesOn: () -> Bool) -> Goal.Outcome

  /// An event was added, or the body of a `run` has returned.
  func goalsMayProceed()

  /// Keeps time from moving while something real is awaited. Call the result when that has come.
  func holdTime(for reason: String) -> @Sendable () -> Void

  // MARK: Waiting

  /// Sees to it that a wait ends: it is given up once no answer can be expected.
  @discardableResult
  func watch<Value>(_ wait: Wait<Value>, for reason: WaitReason) -> Wait<Value>

  /// A wait for `action` to have run on the main thread. If it is given up, the action never runs.
  func onMainThread(_ action: @escaping () -> Void) -> Wait<Void>

  /// Runs what real I/O has brought, as part of the work.
  func takeIn(_ action: @escaping @Sendable () -> Void)

  /// A list of the work that waits, where that is known.
  var blockedWork: String? { get }

  // MARK: Ordering what threads race for

  /// Where the arrivals of one step wait to be put in order. Nil if only one thread runs at a time.
  var races: (any RaceOrder)? { get }
}

/// Accepts what arrives from racing threads in an order that is the same on every run.
package protocol RaceOrder: Sendable {
  /// Accepts an arrival later in its step, or at once if nothing waits for the end of that.
  func admit(_ arrival: Arrival)

  /// Accepts the requests that wait, up to one that goes on elsewhere. Returns whether there was any.
  @discardableResult
  func acceptRequests() -> Bool

  /// Accepts the events and lines that wait.
  func endStep()

  /// Accepts only the lines, for a caller whose own next line they all come before.
  func acceptLines()

  /// The key of the last line that the calling task has awaited, while that is not accepted yet.
  var keyOfLineAwaitedByCaller: String? { get }

  /// What has been admitted and not accepted yet, in order.
  var waitingArrivals: [Arrival] { get }
}

extension RaceOrder {
  /// For the callers that cannot wait for idle between two requests.
  func acceptAllRequests() { while acceptRequests() {} }
}

extension Runtime {
  package func cancelWaits() -> Bool { timeouts.cancelWaitsForTest() }
}
