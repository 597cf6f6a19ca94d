import Foundation
import RetryingClient
import Testing
import Understudy

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

struct RetryingClientTests {
  private let timeline = Timeline()
  private let network: MockNetwork
  private let client: RetryingClient
  private let report = "https://api.example.com/report"

  init() throws {
    network = MockNetwork(timeline: timeline)
    network.stub(.post, "https://api.example.com/token")
      .json(["token": "first", "expiresIn": 3600])
      .then().json(["token": "second", "expiresIn": 3600])
    client = RetryingClient(
      base: try #require(URL(string: "https://api.example.com")), attempts: 13,
      session: network.session, clock: timeline.clock, dates: timeline.dateSource)
  }

  private var tokensSent: [String] {
    network.requests.compactMap { $0.value(forHTTPHeaderField: "Authorization") }
  }

  @Test func waitsTwiceAsLongAfterEachFailure() async throws {
    network.stub(.get, report).fail(.serverError).times(3).then().text("done")

    let data = try await timeline.run { try await client.get("report") }

    #expect(data == Data("done".utf8))
    #expect(timeline.elapsed == .seconds(1 + 2 + 4))
  }

  @Test func retriesARequestThatTimedOut() async throws {
    network.stub(.get, report).neverRespond().then().text("done")

    try await timeline.run { try await client.get("report") }

    #expect(timeline.elapsed == .seconds(60 + 1))
  }

  @Test func givesUpAfterAnHourAndRenewsItsTokenOnTheWay() async {
    network.stub(.get, report).statusCode(503)

    await #expect(throws: HTTPStatusError(statusCode: 503)) {
      try await timeline.run { try await client.get("report") }
    }

    #expect(timeline.elapsed == .seconds(4095))
    #expect(tokensSent == Array(repeating: "Bearer first", count: 12) + ["Bearer second"])
  }

  @Test func doesNotRetryItsOwnMistake() async {
    network.stub(.get, report).statusCode(404)

    await #expect(throws: HTTPStatusError(statusCode: 404)) {
      try await timeline.run { try await client.get("report") }
    }

    network.expectRequest(.get, report, count: 1)
  }

  @Test func renewsATokenThatExpiredWhileTheAppWasSuspended() async throws {
    network.stub(.get, report).text("done")

    _ = try await client.get("report")
    timeline.setDate(timeline.now + 3599)
    _ = try await client.get("report")
    timeline.setDate(timeline.now + 1)
    _ = try await client.get("report")

    #expect(tokensSent == ["Bearer first", "Bearer first", "Bearer second"])
  }
}
