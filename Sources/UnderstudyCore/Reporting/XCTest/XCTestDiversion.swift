#if canImport(XCTest)
  import XCTest

  /// Sends the failures of `XCTAssert` to an explored run instead of the test.
  ///
  /// XCTest runs one test at a time in a process, and so keeps its current test in a global too.
  enum XCTestDiversion {
    private static let state = Locked((captures: [FailureCapture](), isInstalled: false))

    static func divert(to capture: FailureCapture, during body: @Sendable () async -> Void) async {
      guard let tracker = XCTestTracker.shared else { return await body() }
      await install(using: tracker)
      state.withLock { $0.captures.append(capture) }
      await body()
      state.withLock { $0.captures.removeAll { $0 === capture } }
    }

    /// Returns false if no run is going on.
    @discardableResult
    static func take(_ failure: CapturedFailure) -> Bool {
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
      private static func install(using tracker: XCTestTracker) async {
        guard claimInstallation(tracker) else { return }
        await divertExpectedFailures { take($0) }
      }
    #else
      private static func install(using tracker: XCTestTracker) async {
        // The running test is unknown if it was the first to use the library. Its first failure then
        // reaches XCTest as well as the run, and makes it known.
        guard let test = tracker.runningTest else { return tracker.observeFailures { take($0) } }
        guard claimInstallation(tracker) else { return }
        tracker.observeFailures { _ in }
        RealWork.run { XCTestInterceptor.standIn(for: test, tracker: tracker) }
      }
    #endif
  }
#endif
