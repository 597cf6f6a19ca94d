import Testing

/// A simulation, which knows its test also for work that has no task-local values.
package protocol SimulatedTest: AnyObject {
  var test: TestIdentity { get }
}

/// Whose test some code is running in, as far as that can be told. Only `ofCaller` works that out.
package struct TestIdentity: Sendable {
  /// Set in an explored run, whose failures are held back.
  let capture: FailureCapture?
  /// Set where the test's end is known.
  package let run: TestRun?
  /// Set in Swift Testing.
  package let test: Test?
  /// The way into the test from a thread that belongs to none, where its framework needs one.
  package private(set) var scope: TestScope?
  private let task: WeakTask?
  /// The task that Swift Testing gave the test, and that ends with it.
  private var testsTask: WeakTask?
  private var simulation: TestRun?

  /// - Parameter toKeep: Whether it will be used after the caller has returned, which costs more.
  package static func ofCaller(toKeep: Bool = false) -> TestIdentity {
    let (test, capture, scoped) = (Test.current, FailureCapture.current, TestRun.scoped)
    let simulated = (Simulations.current as? any SimulatedTest)?.test
    if test == nil, capture == nil, scoped == nil, var simulated {
      simulated.simulation = simulated.run
      return simulated
    }
    let task = WeakTask.current
    let isTestsTask =
      toKeep && test != nil && task?.isChild == true
      && TaskLocals.bound.contains { $0.isOwn && $0.isOfSwiftTesting }
    return TestIdentity(
      capture: capture,
      run: scoped ?? simulated?.run ?? (test == nil ? XCTestTracker.shared?.currentRun : nil),
      test: test, scope: toKeep && (test != nil || capture != nil) ? TestScope() : nil, task: task,
      testsTask: isTestsTask ? task : nil, simulation: simulated?.run)
  }

  /// Says which test this is, in the same way in every process.
  package var name: String? {
    guard let test else { return XCTestTracker.shared?.runningTestName }
    return test.id.description
  }

  var isKnown: Bool { capture != nil || test != nil || run != nil }

  /// Whether this is the task that Swift Testing gave a test. Known only with `toKeep`.
  package var isTestsOwnTask: Bool { testsTask != nil }

  /// Whether the test has ended, or nil if only a helper task was seen, whose end tells nothing.
  package var isOver: Bool? { run.map { $0.phase != .running } ?? testsTask?.hasEnded }

  /// Whether this is work that was cancelled as its test or simulation ended, and so can fail no test.
  var isLeftover: Bool { run?.phase == .windingDown || (simulation?.phase ?? .running) != .running }

  /// XCTest runs one test at a time, so there all the work of the process is the test's own.
  var isAloneInProcess: Bool { test == nil && run != nil }

  func isSameTest(as other: TestIdentity) -> Bool {
    guard capture === other.capture, run === other.run else { return false }
    guard run == nil, let test else { return isKnown }
    return test.id == other.test?.id && (!test.isParameterized || task?.isSame(other.task) == true)
  }

  /// Whether this is another test's own task or a child of it, and so no worker that serves any test.
  package func isPartOfOtherTest(than other: TestIdentity) -> Bool {
    task?.isChild == true && wasStartedByOtherTest(than: other)
  }

  package func wasStartedByOtherTest(than other: TestIdentity) -> Bool {
    guard let test, let otherTest = other.test, !test.isSuite else { return false }
    return test.id != otherTest.id
  }

  /// Takes over what another view of the same test knows of its end.
  mutating func learnEnd(from other: TestIdentity) {
    if testsTask == nil, test?.id == other.test?.id { testsTask = other.testsTask }
  }

  /// What this was, if `caller` is in another test or after its end.
  func extent(outlivedBy caller: TestIdentity) -> TestRun.Extent? {
    if let extent = run?.extent, caller.run !== run {
      // Threads that belong to no task are only an explored run's leftovers.
      return capture == nil || withUnsafeCurrentTask(body: { $0 != nil }) ? extent : nil
    }
    guard let test, !test.isSuite, let other = caller.test else { return nil }
    return other.sourceLocation == test.sourceLocation ? nil : .test(named: test.name)
  }
}
