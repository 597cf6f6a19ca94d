import Foundation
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

  @Test func oneMessageNamesAllThatFailAndWhere() throws {
    let cause = try #require(SupportCheck.cause(missing: ["Date()", "usleep"]))
    let lines = cause.split(separator: "\n", omittingEmptySubsequences: false)
    #expect(
      lines.dropLast() == ["2 functions could not be replaced.", "", "  Date()", "  usleep", ""])
    #expect(lines.last?.contains(ProcessInfo.processInfo.operatingSystemVersionString) == true)
    #expect(lines.last?.contains("the compiler is Swift 6.") == true)
    #expect(SupportCheck.cause(missing: []) == nil)
  }
}
