#if canImport(XCTest)
  import XCTest

  /// An `XCTestCase` whose `setUp`, test and `tearDown` are one simulation.
  ///
  /// Waiting for expectations and running the run loop count virtual time. Stored properties are made
  /// before the simulation, so make the code under test in `setUp`.
  open class SimulatedTestCase: XCTestCase {
    /// Runs the test, with its set-up and tear-down, in a simulation.
    override open func invokeTest() {
      // A simulation that cannot go on has failed the test by the time that it throws.
      try? Simulation.run { _ in super.invokeTest() }
    }
  }
#endif
