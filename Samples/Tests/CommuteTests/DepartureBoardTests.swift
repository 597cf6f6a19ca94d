import Commute
import Testing
import Understudy

@MainActor
struct DepartureBoardTests {
  @Test func recoversFromATimeoutAndStopsInTheBackground() async {
    let timeline = Timeline()
    let center = MockNotificationCenter(timeline: timeline)
    let fetcher = MockLocationFetcher(timeline: timeline)
    fetcher.move(to: Coordinate(latitude: 52.52, longitude: 13.41))
    fetcher.delayFirstFix(by: .seconds(2))
    let network = MockNetwork(timeline: timeline)
    network.stub(.get, "https://example.com/next")
      .neverRespond()
      .then().json(Departure(line: "U2", minutes: 4)).delay(.milliseconds(500))
    let board = DepartureBoard(
      fetcher: fetcher, session: network.session, scheduler: timeline.timerScheduler,
      center: center)

    center.post(DepartureBoard.appIsActive, true)
    center.post(DepartureBoard.appIsActive, false, after: .seconds(120))
    await timeline.runUntilIdle()

    #expect(board.departure == Departure(line: "U2", minutes: 4))
    #expect(
      timeline.transcript.description == """
           0 s  notification  "app.isActive" posted
           0 s  location      fix requested
           2 s  location      fix 52.52, 13.41
           2 s  network       GET https://example.com/next?at=52.52,13.41 sent
          62 s  network       GET https://example.com/next?at=52.52,13.41 failed: URLError.timedOut
          90 s  timer         repeating 90 s timer fired
          90 s  location      fix requested
          92 s  location      fix 52.52, 13.41
          92 s  network       GET https://example.com/next?at=52.52,13.41 sent
        92.5 s  network       GET https://example.com/next?at=52.52,13.41 answered 200
        92.5 s  notification  "board.updated" posted
         120 s  notification  "app.isActive" posted
        """)
  }
}
