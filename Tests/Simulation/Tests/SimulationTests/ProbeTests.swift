import TestSupport
import Testing
import UnderstudySimulation

@Suite struct ProbeTests {
  @Test(arguments: Probe.all)
  func isSimulatedInsideAndRealOutside(_ probe: Probe) async throws {
    var isSimulated = false
    await Simulation.explore(seed: 0) { isSimulated = try await probe.isSimulated($0) }
    #expect(isSimulated)
    isSimulated = try await probe.isSimulated(Timeline())
    #expect(!isSimulated)
  }
}
