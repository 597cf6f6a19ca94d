#if canImport(XCTest)
  import SimulationScenarios
  import UnderstudySimulation
  import XCTest

  /// An XCTest, because it needs the real runtime's threads to itself. The benchmark runs 300 programs.
  @available(macOS 15, iOS 18, *)
  final class DifferentialTests: XCTestCase {
    func testRandomProgramsHaveTheSameResultsAsOnTheRealRuntime() async throws {
      try XCTSkipIf(
        ProcessInfo.processInfo.activeProcessorCount < 2, "Real work overlaps only on two cores.")
      for program in (1...8).map(RandomProgram.init) {
        let differences = await program.differences()
        XCTAssertEqual(differences, [], "\(program)")
      }
    }
  }
#endif
