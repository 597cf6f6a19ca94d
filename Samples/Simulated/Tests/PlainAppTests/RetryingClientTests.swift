#if canImport(XCTest)
  import Foundation
  import PlainApp
  import UnderstudySimulation
  import XCTest

  final class RetryingClientTests: XCTestCase {
    func testRenewsItsTokenAfterATimeoutAndBacksOff() async throws {
      let base = try XCTUnwrap(URL(string: "https://example.com"))
      try await Simulation.run { timeline in
        let network = MockNetwork()
        network.stub(.post, "/token").json(["token": "t", "expiresIn": 30])
        network.stub(.get, "/report").neverRespond().then().statusCode(503).then().text("done")

        let report = try await RetryingClient(base: base).get("report")

        XCTAssertEqual(report, Data("done".utf8))
        XCTAssertEqual(timeline.elapsed / .seconds(1), 63.15, accuracy: 0.15)
        network.expectRequest(.post, "/token", count: 2)
      }
    }
  }
#endif
