#if canImport(XCTest)
  import TestSupport
  import UnderstudySimulation
  import XCTest

  final class ExploredTestCaseTests: SimulatedTestCase {
    override class var exploredRuns: Int { 3 }
    override var isSimulated: Bool { !name.contains("RealTime") }

    private static let seeds = Locked<[String: Set<UInt64?>]>([:])

    private let madeAt = Date()
    private var stages: [String] = []

    override func setUp() { stages.append("set up") }

    override func tearDown() {
      XCTAssertEqual(stages, ["set up", "test"])
      XCTAssertEqual(testRun?.failureCount, 0)
      Self.seeds.withLock { _ = $0[name, default: []].insert(Timeline.simulated?.seed) }
    }

    override class func tearDown() {
      for (name, seeds) in seeds.value {
        precondition(
          seeds.count == (name.contains("RealTime") ? 1 : 3), "\(name) ran with \(seeds).")
      }
    }

    func testStoredPropertiesAreMadeInsideTheSimulation() {
      stages.append("test")
      if Simulation.timeline.seed != 0 { XCTAssertEqual(madeAt, Timeline.defaultStart) }
    }

    func testTheMainQueueIsServedDuringAWait() {
      stages.append("test")
      waitForTheMainQueue(in: self)
    }

    @MainActor func testOnTheMainActor() async throws {
      try await Task.sleep(for: .seconds(3600))
      stages.append("test")
    }

    func testInRealTime() {
      stages.append("test")
      XCTAssertNil(Timeline.simulated)
    }
  }

  final class ExploringInATestCaseTests: XCTestCase {
    func testASynchronousBodyLetsTheMainQueueRun() {
      XCTAssertEqual(Simulation.explore(runs: 5) { _ in waitForTheMainQueue(in: self) }.runs, 5)
    }

    @MainActor func testSoItDoesOnTheMainActorOfAnAsyncTest() async {
      let result = await Simulation.explore(runs: 5) { _ in waitForTheMainQueue(in: self) }
      XCTAssertEqual(result.runs, 5)
    }

    func testWhatLeftoverWorkAssertsFailsNoTest() throws {
      let log = Log()
      try Simulation.run { _ in
        DispatchQueue.global().async {
          Thread.sleep(forTimeInterval: 5)
          XCTFail("too late")
          log.add("asserted")
        }
      }
      XCTAssertEqual(log.lines, ["asserted"])
    }
  }

  private func waitForTheMainQueue(in test: XCTestCase) {
    let delivered = XCTestExpectation()
    DispatchQueue.global().async { DispatchQueue.main.async { delivered.fulfill() } }
    test.wait(for: [delivered], timeout: 1)
  }
#endif
