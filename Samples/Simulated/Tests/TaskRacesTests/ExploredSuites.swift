import Foundation
import TaskRaces
import Testing
import UnderstudySimulation

#if compiler(>=6.1)
  @Suite(.explored) struct ImageCacheTests {
    let backend = Backend()

    @Test func downloadsOnce() async {
      let cache = FixedImageCache(backend: backend)
      async let first = cache.image(named: "logo")
      async let second = cache.image(named: "logo")
      _ = await (first, second)
      #expect(await backend.calls == 1)
    }

    @Test(.notSimulated) func readsTheRealClock() {
      #expect(Date() > Timeline.defaultStart)
    }
  }
#endif

@Suite struct StallingTests {
  /// The manual shows this test.
  @Test func aSleepIsNoProof() async {
    await withKnownIssue {
      await Simulation.explore { timeline in
        timeline.mayStall(upTo: .milliseconds(50))
        let backend = Backend()
        Task { await backend.fetch("logo") }
        try await Task.sleep(for: .milliseconds(10))
        #expect(await backend.calls == 1)
      }
    }
  }
}

#if canImport(XCTest)
  import XCTest

  final class BackendTests: SimulatedTestCase {
    override class var exploredRuns: Int { 100 }
    override var isSimulated: Bool { !name.contains("RealClock") }

    let backend = Backend()

    func testCountsEachCall() async {
      let backend = backend
      async let first = backend.fetch("logo")
      async let second = backend.fetch("icon")
      _ = await (first, second)
      let calls = await backend.calls
      XCTAssertEqual(calls, 2)
    }

    func testReadsTheRealClock() { XCTAssertGreaterThan(Date(), Timeline.defaultStart) }
  }
#endif
