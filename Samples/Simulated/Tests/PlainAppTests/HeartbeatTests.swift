#if canImport(XCTest)
  import PlainApp
  import UnderstudySimulation
  import XCTest

  // Only the superclass tells these from suites that take five minutes.
  final class HeartbeatTests: SimulatedTestCase {
    func testGivesUpWithNoAnswer() {
      let (heartbeat, lost) = (Heartbeat(), expectation(description: "lost"))
      heartbeat.onLost = { lost.fulfill() }
      wait(for: [lost], timeout: 120)
      XCTAssertEqual(heartbeat.pings, 3)
    }
  }

  final class AnsweredHeartbeatTests: SimulatedTestCase {
    private var heartbeat: Heartbeat?

    override func setUp() { heartbeat = Heartbeat() }

    override func tearDown() { heartbeat?.stop() }

    func testAnAnswerKeepsItAlive() {
      let lost = expectation(description: "lost")
      lost.isInverted = true
      heartbeat?.onLost = { lost.fulfill() }

      RunLoop.current.run(until: Date() + 95)
      heartbeat?.didAnswer()

      wait(for: [lost], timeout: 95)
      XCTAssertEqual(heartbeat?.pings, 6)
    }
  }
#endif
