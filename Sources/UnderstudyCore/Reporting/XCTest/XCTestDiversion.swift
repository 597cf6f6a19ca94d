#if canImport(XCTest)
  import XCTest

  /// Sends XCTest's failures to an explored run instead of the test, and drops those of work that a
  /// simulation's test has left behind.
  ///
  /// XCTest runs one test at a time in a process, and so keeps its current test in a global too.
  package enum XCTestDiversion {
    private static let state = Locked((captures: [FailureCapture](), isInstalled: false))

    /// Makes sure that the first test is known too. Call it before any has started.
    package static func observeTests() { _ = XCTestTracker.shared }

    /// Prepares the running XCTest, if there is one. On Apple's platforms only the main thread can.
    package static func install() {
      guard let tracker = XCTestTracker.shared else { return }
      RealWork.run { install(using: tracker) }
    }

    /// Diverts failures until the function that it returns is called.
    static func divert(to capture: FailureCapture) -> () -> Void {
      install()
      state.withLock { $0.captures.append(capture) }
      return { state.withLock { $0.captures.removeAll { $0 === capture } } }
    }

    /// Returns false if the failure is the test's.
    @discardableResult
    static func take(_ failure: CapturedFailure) -> Bool {
      if TestIdentity.ofCaller().isMuted { return true }
      let captures = state.value.captures
      guard let capture = captures.first(where: { $0 === FailureCapture.current }) ?? captures.last
      else { return false }
      capture.add(failure)
      return true
    }

    /// True the first time in each test.
    private static func claimInstallation(_ tracker: XCTestTracker) -> Bool {
      let wasInstalled = state.replace(\.isInstalled, with: true)
      if !wasInstalled { tracker.whenTestFinishes { state.withLock { $0.isInstalled = false } } }
      return !wasInstalled
    }

    #if canImport(Darwin)
      private static func install(using tracker: XCTestTracker) {
        guard Thread.isMainThread, claimInstallation(tracker) else { return }
        MainActor.assumeIsolated { divertExpectedFailures { take($0) } }
      }
    #else
      private static func install(using tracker: XCTestTracker) {
        // A failure that is not intercepted reaches the test, but the run must still know of it. So it
        // is with the first failure of a test that is unknown, because it first used the library.
        tracker.observeFailures { take($0) }
        guard let test = tracker.runningTest, claimInstallation(tracker),
          let uninstall = XCTestInterceptor.install(in: test)
        else { return }
        tracker.whenTestFinishes(uninstall)
      }
    #endif
  }
#else
  /// Takes its place where XCTest is missing, as with Apple's Command Line Tools.
  package enum XCTestDiversion {
    package static func observeTests() {}
    package static func install() {}
    static func divert(to capture: FailureCapture) -> () -> Void { {} }
  }
#endif
