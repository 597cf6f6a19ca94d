import Testing

/// A simulation, which knows its test even for work that has no task-local values.
package protocol SimulatedTest: AnyObject {
  var test: TestIdentity { get }
}

/// The test that some code is running in, as far as that can be told. `ofCaller` works it out.
package struct TestIdentity: Sendable {
  /// Set in an explored run, whose failures are held back.
  let capture: FailureCapture?
  /// Set where the test's end is known.
  package let run: TestRun?
  /// Set in Swift Testing.
  package let test: Test?
  /// Runs work as part of the test, from a thread that belongs to no test. Set only with `toKeep`.
  package private(set) var scope: TestScope?
  /// Tells the cases of a parameterized test apart. Set only with `toKeep`.
  private var task: WeakTask?
  /// The task that Swift Testing gave the test, which ends when the test does.
  private var testsTask: WeakTask?
  private var simulation: TestRun?

  /// The caller's test. Without `toKeep` this uses public API only.
  ///
  /// - Parameters:
  ///   - toKeep: Whether the identity will be used after the caller has returned, which costs more.
  ///   - followingTask: Whether a kept identity also refers to the caller's task, so that it can
  ///     tell when a Swift Testing test has ended. That uses private details of the runtime.
  package static func ofCaller(toKeep: Bool = false, followingTask: Bool = true) -> TestIdentity {
    let (test, capture, scoped) = (Test.current, FailureCapture.current, TestRun.scoped)
    let simulated = (Simulations.current as? any SimulatedTest)?.test
    if test == nil, capture == nil, scoped == nil, var simulated {
      simulated.simulation = simulated.run
      return simulated
    }
    if test != nil { XCTestTracker.noteSwiftTestingIsRunning() }
    var identity = TestIdentity(
      capture: capture,
      run: scoped ?? simulated?.run ?? (test == nil ? XCTestTracker.shared?.currentRun : nil),
      test: test, simulation: simulated?.run)
    guard toKeep else { return identity }
    if test != nil || capture != nil { identity.scope = TestScope() }
    if test != nil, followingTask {
      identity.task = WeakTask.current
      identity.testsTask = isInTestsOwnTask ? identity.task : nil
    }
    return identity
  }

  /// Swift Testing runs each test in a child of a task group, and binds its own state in that task.
  private static var isInTestsOwnTask: Bool {
    WeakTask.isCurrentInGroup && TaskLocals.bound.contains { $0.isOwn && $0.isOfSwiftTesting }
  }

  /// A name for the test that is the same in every process.
  package var name: String? {
    guard let test else { return XCTestTracker.shared?.runningTestName }
    return test.id.description
  }

  /// What `swift test --filter` knows the test by, such as `CartTests/addsAnItem`.
  var filterName: String? {
    guard let test else {
      // The name is `CartTests.testAdding` on Linux, and `-[CartTests testAdding]` on Apple's platforms.
      guard let name, name.hasPrefix("-[") else {
        return name?.split(separator: ".", maxSplits: 1).joined(separator: "/")
      }
      return name.dropFirst(2).dropLast().split(separator: " ", maxSplits: 1).joined(separator: "/")
    }
    let path = test.id.nameComponents.joined(separator: "/")
    return String(path[..<(path.lastIndex(of: "(") ?? path.endIndex)])
  }

  var isKnown: Bool { capture != nil || test != nil || run != nil }

  /// Whether this is the task that Swift Testing gave a test. Known only with `toKeep`.
  package var isTestsOwnTask: Bool { testsTask != nil }

  /// Whether the test has ended, or nil if that is unknown because its own task was never seen.
  package var isOver: Bool? { run.map { $0.phase != .running } ?? testsTask?.hasEnded }

  /// Whether this is work that was cancelled when its test or simulation ended. It fails no test.
  var isLeftover: Bool { run?.phase == .windingDown || (simulation?.phase ?? .running) != .running }

  /// Whether this is work that goes on in a simulation after its test is over. Not even its own
  /// assertions fail a test.
  var isMuted: Bool { simulation?.isMuted == true }

  /// XCTest runs one test at a time, so there all the work of the process is the test's own.
  package var isAloneInProcess: Bool { test == nil && run != nil }

  /// Both identities must have been made with `toKeep`.
  func isSameTest(as other: TestIdentity) -> Bool {
    guard capture === other.capture, run === other.run else { return false }
    guard run == nil, let test else { return isKnown }
    return test.id == other.test?.id && (!test.isParameterized || task?.isSame(other.task) == true)
  }

  /// Whether the caller, whose identity this must be, is another test's own task or a child of it.
  ///
  /// Any other task that a test starts may be a shared worker that serves later tests too.
  package func isPartOfOtherTest(than other: TestIdentity) -> Bool {
    wasStartedByOtherTest(than: other) && WeakTask.isCurrentInGroup
  }

  package func wasStartedByOtherTest(than other: TestIdentity) -> Bool {
    guard let test, let otherTest = other.test, !test.isSuite else { return false }
    return test.id != otherTest.id
  }

  /// Remembers the caller's task, if that is this test's own, in order to tell when the test ends.
  mutating func followCallersTask() {
    guard testsTask == nil, let test, test.id == Test.current?.id, Self.isInTestsOwnTask else {
      return
    }
    testsTask = WeakTask.current
  }

  /// What this identity's test was, if `caller` runs in another test or after this one has ended.
  func extent(outlivedBy caller: TestIdentity) -> TestRun.Extent? {
    if let extent = run?.extent, caller.run !== run {
      // After an explored run, a thread outside any task is only that run's leftover work.
      return capture == nil || withUnsafeCurrentTask(body: { $0 != nil }) ? extent : nil
    }
    guard let test, !test.isSuite, let other = caller.test else { return nil }
    return other.sourceLocation == test.sourceLocation ? nil : .test(named: test.name)
  }
}
