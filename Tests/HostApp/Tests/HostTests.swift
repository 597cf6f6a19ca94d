import Testing
import UnderstudySimulation
import XCTest

@testable import Host

@MainActor @Suite(.simulated) struct HostTests {
  @Test(arguments: 1...2) func theAppAndItsFrameworkAreSimulated(_: Int) async throws {
    MockNetwork().stub("/sync").text("done")
    #expect(UserDefaults.standard.object(forKey: "synced") == nil)
    #expect(
      try await Sync.shared.run(#require(URL(string: "https://example.invalid/sync"))) == "done")
    #expect(UserDefaults.standard.object(forKey: "synced") as? Date == Timeline.defaultStart + 120)
    #expect(Sync.shared.ticks == 2)
  }

  @Test func combinesSchedulersFailByName() {
    withKnownIssue {
      _ = Sync.shared.debounce()
    } matching: {
      "\($0)".contains("Combine's debounce")
    }
  }
}

final class HostedTestCase: SimulatedTestCase {
  func testAWaitCountsVirtualTime() {
    let done = expectation(description: "done")
    DispatchQueue.main.asyncAfter(deadline: .now() + 600) { done.fulfill() }
    wait(for: [done], timeout: 3600)
    XCTAssertEqual(Simulation.timeline.elapsed, .seconds(600))
  }
}
