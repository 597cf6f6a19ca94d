import Commute
import Foundation
import RetryingClient
import Search
import Understudy

/// The sample apps, whose work passes through the main actor, `URLSession` and all four kinds.
let sampleScenarios: [Scenario] = [
  Scenario(name: "search with debounce") { @MainActor in
    let timeline = Timeline()
    let network = MockNetwork(timeline: timeline)
    network.stub(.get, "https://example.com/search?q=sw").json(["Sweden"]).delay(.seconds(5))
    network.stub(.get, "https://example.com/search?q=swift").json(["Swift"]).delay(.seconds(1))
    let model = SearchModel(session: network.session, clock: timeline.clock)
    model.type("sw")
    await timeline.advance(by: .seconds(1))
    model.type("swift")
    await timeline.advance(by: .milliseconds(1300))
    return model.results == ["Swift"] && network.cancelledRequests.count == 1
      && timeline.pendingCount == 0
  },

  Scenario(name: "back-off after a timeout") {
    let timeline = Timeline()
    let network = MockNetwork(timeline: timeline)
    network.stub(.post, "https://example.com/token").json(["token": "t", "expiresIn": 30])
    network.stub(.get, "https://example.com/report").neverRespond()
      .then().fail(.serverError).then().text("done")
    guard let base = URL(string: "https://example.com") else { return false }
    let client = RetryingClient(
      base: base, attempts: 3, session: network.session, clock: timeline.clock,
      dates: timeline.dateSource)
    let data = try await timeline.run { try await client.get("report") }
    return data == Data("done".utf8) && timeline.elapsed == .seconds(63)
      && network.requests.count == 5
  },

  Scenario(name: "all four kinds") { @MainActor in
    let timeline = Timeline()
    let center = MockNotificationCenter(timeline: timeline)
    let fetcher = MockLocationFetcher(timeline: timeline)
    fetcher.move(to: Coordinate(latitude: 1, longitude: 2))
    fetcher.delayFirstFix(by: .seconds(2))
    let network = MockNetwork(timeline: timeline)
    network.stub(.get, "https://example.com/next").neverRespond()
      .then().json(Departure(line: "U2", minutes: 4)).delay(.seconds(1))
    let board = DepartureBoard(
      fetcher: fetcher, session: network.session, scheduler: timeline.timerScheduler,
      center: center)
    center.post(DepartureBoard.appIsActive, true)
    center.post(DepartureBoard.appIsActive, false, after: .seconds(120))
    await timeline.runUntilIdle()
    let events = timeline.transcript.entries.map { "\($0.time.components.seconds) \($0.kind)" }
    return board.departure?.line == "U2"
      && events == [
        "0 notification", "0 location", "2 location", "2 network", "62 network", "90 timer",
        "90 location", "92 location", "92 network", "93 network", "93 notification",
        "120 notification",
      ]
  },
]
