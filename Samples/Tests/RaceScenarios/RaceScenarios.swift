import Races
import Understudy

/// Types "c", then "cat", and returns what ends up on screen.
@MainActor public func searchTwice<Field: SearchField>(in _: Field.Type, on timeline: Timeline)
  async
  -> String?
{
  let network = MockNetwork(timeline: timeline)
  for query in ["c", "cat"] {
    network.stub(.get, "https://example.com/search?q=\(query)").text("results for \(query)")
      .delay(.milliseconds(10) ... .seconds(2))
  }
  let field = Field(api: API(session: network.session))
  field.type("c")
  await timeline.advance(by: .milliseconds(200))
  field.type("cat")
  await timeline.runUntilIdle()
  return field.shown
}

/// Loads two things at once with a token that has expired, and counts the refreshes.
public func countRefreshes<Store: TokenStore>(by _: Store.Type, on timeline: Timeline) async throws
  -> Int
{
  let network = MockNetwork(timeline: timeline)
  let latency = Duration.milliseconds(50) ... .seconds(1)
  let refresh = network.stub(.post, "https://example.com/refresh").text("new").delay(latency)
  network.stub(.get, "https://example.com/:page").text("page").delay(latency)
  network.stub(.get, "https://example.com/:page").matching(.header("Authorization", "expired"))
    .statusCode(401).delay(latency)
  let api = API(session: network.session)
  let store = Store(token: "expired", api: api)
  async let profile = store.load("/profile", from: api)
  async let inbox = store.load("/inbox", from: api)
  _ = try await (profile, inbox)
  return refresh.useCount
}

/// Loads a feed that takes at least 350 ms, and returns what ends up on screen.
@MainActor public func loadFeed<Screen: LoadingScreen>(on _: Screen.Type, _ timeline: Timeline)
  async throws -> String
{
  let network = MockNetwork(timeline: timeline)
  network.stub(.get, "https://example.com/feed").text("feed")
    .delay(.milliseconds(350) ... .milliseconds(600))
  let screen = Screen(api: API(session: network.session), scheduler: timeline.timerScheduler)
  try await screen.load()
  await timeline.runUntilIdle()
  return screen.content
}
