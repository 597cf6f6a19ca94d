import Testing

/// The task-local values by which a failure finds its test. A simulation binds them on each of its threads.
final class TestContext: Sendable {
  private let values: TaskLocalValues
  private let testRun: TestRun

  /// Captures the caller's.
  init() {
    let testRun = TestRun.scoped ?? TestRun()
    let own: [any AnyTaskLocal] = [FailureCapture.$current, TestRun.$scoped]
    var values = TaskLocalValues(of: own)
    if Test.current == nil {
      XCTestDiversion.install()
    } else {
      // The scope outlives this call, in the values that are captured inside it.
      withKnownIssue("It was left running when its test ended.", isIntermittent: true) {
        var seen = Set<ObjectIdentifier>()
        let variables = TaskLocals.bound.filter(\.isOfSwiftTesting).map(\.variable)
        values = TaskLocalValues(
          of: own + variables.filter { seen.insert(ObjectIdentifier($0)).inserted })
      } matching: { _ in
        testRun.isMuted
      }
    }
    (self.values, self.testRun) = (values, testRun)
  }

  /// Says that the test is over, so that what its leftovers assert fails no test.
  func mute() { testRun.mute() }

  func bind(_ body: () -> Void) { values.bind(body) }

  /// Runs `body` with these values and no others, and waits for it.
  func runOnNewThread(_ body: @escaping () -> Void) {
    let (body, done) = (UncheckedSendable(body), SystemSemaphore())
    let isStarted = CarrierThread.run { [self] in
      bind(body.value)
      done.signal()
    }
    if isStarted { _ = done.wait(seconds: nil) }
  }
}

#if os(Linux)
  @_cdecl("us_observe_xctest")
  package func observeXCTest() { XCTestDiversion.observeTests() }
#endif
