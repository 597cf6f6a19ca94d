import TestSupport
import Testing
import UnderstudySimulation

@Suite struct ReplacementTests {
  @Test(arguments: Replacement.all)
  func isSimulatedInsideAndRealOutside(_ replacement: Replacement) async throws {
    var isSimulated = false
    await Simulation.explore(seed: 0) { isSimulated = try await replacement.isSimulated($0) }
    #expect(isSimulated)
    isSimulated = try await replacement.isSimulated(Timeline())
    #expect(!isSimulated)
  }
}
