import NetworkMocks
import Search
import Testing

@MainActor
struct SearchModelTests {
  private let timeline = Timeline()
  private let network: MockNetwork
  private let model: SearchModel

  init() {
    network = MockNetwork(timeline: timeline)
    model = SearchModel(session: network.session, clock: timeline.clock)
  }

  @Test func searchesOnlyAfterAPauseInTyping() async {
    network.stub(.get, "https://example.com/search?q=swift").json(["Swift", "SwiftUI"])

    for query in ["s", "sw", "swift"] {
      model.type(query)
      await timeline.advance(by: .milliseconds(299))
    }
    #expect(network.requests.isEmpty)

    await timeline.advance(by: .milliseconds(1))
    #expect(network.requests.count == 1)
    #expect(model.results == ["Swift", "SwiftUI"])
  }

  @Test func aStaleRequestIsCancelled() async {
    network.stub(.get, "https://example.com/search?q=sw").json(["Sweden"]).delay(.seconds(5))
    network.stub(.get, "https://example.com/search?q=swift").json(["Swift"]).delay(.seconds(1))

    model.type("sw")
    await timeline.advance(by: .seconds(1))
    #expect(model.isSearching)
    model.type("swift")
    await timeline.runUntilIdle()

    #expect(model.results == ["Swift"])
    #expect(network.cancelledRequests.map { $0.queryValue("q") } == ["sw"])
    #expect(timeline.elapsed == .milliseconds(2300))
  }

  @Test func clearingTheFieldLeavesNothingBehind() async {
    model.type("sw")
    await timeline.advance(by: .milliseconds(100))
    #expect(timeline.pendingCount == 1)

    model.type("")
    await timeline.settle()

    timeline.expectNothingScheduled()
  }

  @Test func aFailureIsShown() async {
    network.goOffline()

    model.type("swift")
    await timeline.runUntilIdle()

    #expect(model.hasFailed)
    #expect(!model.isSearching)
  }
}
