#if canImport(XCTest)
  import XCTest

  /// An `XCTestCase` whose `setUp`, test and `tearDown` are one simulation.
  ///
  /// Waiting for expectations and running the run loop count virtual time. Stored properties are made
  /// before the simulation, so make mocks and the code under test in `setUp`. A test that cannot go on,
  /// as in a deadlock, fails and ends without its `tearDown`.
  open class SimulatedTestCase: XCTestCase {
    /// Runs the test, with its set-up and tear-down, in a simulation.
    override open func invokeTest() {
      let site = CallSite(#fileID, #filePath, #line)
      if let problem = SupportCheck.problem {
        return FailureReporter("Simulation", at: site).fail(problem)
      }
      let end = Simulation.performInPlace(at: site) { _ in super.invokeTest() }
      if case .failed(let message) = end.outcome {
        FailureReporter("Simulation", at: site).fail(message)
      }
    }

    #if !canImport(Darwin)
      /// Records a failure. One of the simulation's own goes to the subclass's line.
      override open func recordFailure(
        withDescription description: String, inFile filePath: String, atLine lineNumber: Int,
        expected: Bool
      ) {
        guard World.current?.testContext.isMuted != true else { return }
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
