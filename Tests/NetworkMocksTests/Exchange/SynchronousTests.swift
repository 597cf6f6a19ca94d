#if canImport(XCTest)
  import Foundation
  import NetworkMocks
  import TestSupport
  import XCTest

  final class SynchronousNetworkTests: XCTestCase {
    func testASynchronousTestDrivesTheTimeline() throws {
      let timeline = Timeline()
      let network = MockNetwork(timeline: timeline)
      network.stub("/a").chunks([Data("a".utf8), Data("b".utf8)], every: .seconds(1)).delay(
        .seconds(1))
      let done = expectation(description: "response")
      network.session.dataTask(with: url("/a")) { data, _, _ in
        XCTAssertEqual(data, Data("ab".utf8))
        done.fulfill()
      }.resume()

      XCTAssertEqual(try network.waitForRequest().url, url("/a"))
      timeline.advance(by: .seconds(3))

      wait(for: [done], timeout: 60)
    }

    func testTheAnswerOfAClosureIsScheduledWhenTheWaitEnds() throws {
      for _ in 1...10 {
        let timeline = Timeline()
        let network = MockNetwork(timeline: timeline)
        network.simulate(.lte)
        network.requestHandler = { _ in throw URLError(.badURL) }
        network.stub("/computed").respond { _, _ in MockResponse().delay(.seconds(1)) }
          .simulate(.instant)
        for path in ["/computed", "/handled"] {
          let done = expectation(description: path)
          network.session.dataTask(with: url(path)) { _, _, _ in done.fulfill() }.resume()

          _ =
            try path == "/computed"
            ? network.waitForRequest(path) : network.waitForRequest(url(path))
          timeline.advance(by: .seconds(2))

          wait(for: [done], timeout: 5)
        }
      }
    }

    #if canImport(FoundationNetworking)
      func testTimeDoesNotMoveBeforeAResumedRequestHasArrived() {
        for _ in 1...50 {
          let timeline = Timeline()
          let network = MockNetwork(timeline: timeline)
          network.stub("/a").delay(.seconds(1))
          network.session.dataTask(with: url("/a")).resume()
          timeline.advance(by: .seconds(1))
          XCTAssertEqual(timeline.transcript.entries.map(\.time), [.zero, .seconds(1)])
        }
      }
    #endif

    func testTheFailureMatrixInALoop() async {
      for failure in NetworkFailure.allCases {
        let network = MockNetwork()
        network.stub("example.com").fail(failure)
        let reply = await network.get("/a")
        XCTAssertEqual(reply.status, failure.statusCode, "\(failure)")
      }
    }

    func testTheSharedSessionIsIntercepted() throws {
      let server = try LoopbackServer { _ in [.reply("500 Real")] }
      let network = MockNetwork()
      network.stub("/a").text("mock")
      let done = expectation(description: "response")

      network.interceptSharedSession {
        URLSession.shared.dataTask(with: url(server.base + "/a")) { data, _, _ in
          XCTAssertEqual(data, Data("mock".utf8))
          done.fulfill()
        }.resume()
        #if !canImport(FoundationNetworking)
          // Here a task picks its protocol some time after it is resumed.
          _ = try? network.waitForRequest()
        #endif
      }

      wait(for: [done], timeout: 60)

      XCTAssertEqual(server.requests.count, 0)
    }
  }
#endif
