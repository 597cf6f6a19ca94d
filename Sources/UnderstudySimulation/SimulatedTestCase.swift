#if canImport(XCTest)
  import XCTest

  /// An `XCTestCase` whose `setUp`, test and `tearDown` are one simulation.
  ///
  /// Waiting for expectations and running the run loop count virtual time. Unless the test is explored,
  /// stored properties are made before the simulation, so make mocks and the code under test in `setUp`.
  /// A test that cannot go on, as in a deadlock, fails and ends without its `tearDown`.
  open class SimulatedTestCase: XCTestCase {
    /// In how many simulations each test runs. With more than the default of 1, it is explored.
    ///
    /// Each run then has a new instance, which is made inside its simulation. The first failure is
    /// shrunk, and reported once with its seed. The environment variable `UNDERSTUDY_EXPLORE` overrides
    /// this number, and `UNDERSTUDY_SEED` replays one run.
    open class var exploredRuns: Int { 1 }

    /// Return false for a test, known by its `name`, that must run in real time.
    open var isSimulated: Bool { true }

    private static let site = CallSite(#fileID, #filePath, #line)

    /// In the instance of one explored run, the instance that XCTest knows.
    private var original: SimulatedTestCase?

    /// The record of the test's result. All the runs of an explored test share one.
    override open var testRun: XCTestRun? { original?.testRun ?? super.testRun }

    /// Runs the test, with its set-up and tear-down, in a simulation, or explores it.
    override open func invokeTest() {
      guard original == nil, isSimulated else { return super.invokeTest() }
      let runs = Self.exploredRuns
      guard let seeds = SeedPlan.ofTest(runs: runs == 1 ? nil : runs) else { return simulate() }
      #if canImport(Darwin)
        // Apple's XCTest may notice a skip, or an expectation that nothing waited for, only in its own
        // instance.
        simulate()
        guard testRun?.hasBeenSkipped != true, testRun?.totalFailureCount ?? 0 == 0 else { return }
      #endif
      _ = SimulatedExploration(.wholeTest, seeds: seeds, at: Self.site).explore(
        inPlace: { _ in invokeNewInstance() }, isSkipped: { testRun?.hasBeenSkipped == true })
    }

    private func simulate() {
      if let problem = SupportCheck.problem {
        return FailureReporter("Simulation", at: Self.site).fail(problem)
      }
      let end = Simulation.performInPlace(at: Self.site) { _ in super.invokeTest() }
      if case .failed(let message) = end.outcome {
        FailureReporter("Simulation", at: Self.site).fail(message)
      }
    }

    private func invokeNewInstance() {
      guard let instance = makeInstance() else {
        return FailureReporter("Simulation", at: Self.site).fail(
          """
          XCTest made no new instance of \(name), so it cannot be explored.

          Put the test's body in Simulation.explore { … }.
          """)
      }
      instance.original = self
      instance.invokeTest()
      #if !canImport(Darwin)
        instance.failIfExpectationsAreUnwaited()
      #endif
    }

    #if canImport(Darwin)
      /// Swift cannot name `NSInvocation`, so these two public methods are called by their selectors.
      private func makeInstance() -> SimulatedTestCase? {
        let make = NSSelectorFromString("testCaseWithInvocation:")
        let instance = Self.perform(make, with: value(forKey: "invocation"))?.takeUnretainedValue()
        return (instance as? SimulatedTestCase).flatMap { $0.name == name ? $0 : nil }
      }
    #else
      private let method: (name: String, call: XCTestCaseClosure)

      /// XCTest calls this for each test method.
      public required init(name: String, testClosure: @escaping XCTestCaseClosure) {
        method = (name, testClosure)
        super.init(name: name, testClosure: testClosure)
      }

      private func makeInstance() -> SimulatedTestCase? {
        Self(name: method.name, testClosure: method.call)
      }

      /// Records a failure. One of the simulation's own goes to the subclass's line.
      override open func recordFailure(
        withDescription description: String, inFile filePath: String, atLine lineNumber: Int,
        expected: Bool
      ) {
        // Two words before a class stands its deinitializer, which has the class's line.
        let deinitializer = unsafeBitCast(
          type(of: self), to: UnsafePointer<UnsafeRawPointer?>.self)[-2]
        let site =
          filePath == #filePath
          ? CodeAddress.describe([CodeAddress(deinitializer)]).first?.value.site : nil
        super.recordFailure(
          withDescription: description, inFile: site.map { "\($0.filePath)" } ?? filePath,
          atLine: site.map { Int($0.line) } ?? lineNumber, expected: expected)
      }
    #endif
  }
#endif
