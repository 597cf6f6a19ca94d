import RaceScenarios
import Races
import Testing
import Understudy

/// Each bug passes the plain run, which is all that an ordinary test sees. The benchmark
/// `exploration.bugs` repeats these with 50 sets of seeds, and the fixes with 1,000 runs.
@Suite struct RacesTests {
  @Test func explorationFindsTheStaleResult() async {
    var found: Exploration.Failure?
    await withKnownIssue {
      found = await Timeline.explore { timeline in
        let shown = await searchTwice(in: StaleSearchField.self, on: timeline)
        #expect(shown == "results for cat")
      }.failure
    }
    #expect(
      found?.departures == [
        "delay of GET https://example.com/search?q=c: 0.211 s instead of 0.01 s"
      ])
  }

  @Test func theFixedSearchShowsTheLatestResult() async {
    await Timeline.explore(runs: 10) { timeline in
      let shown = await searchTwice(in: FixedSearchField.self, on: timeline)
      #expect(shown == "results for cat")
    }
  }

  @Test func explorationFindsTheSecondRefresh() async {
    var found: Exploration.Failure?
    await withKnownIssue {
      found = await Timeline.explore { timeline in
        let refreshes = try await countRefreshes(by: DoubleRefreshingStore.self, on: timeline)
        #expect(refreshes == 1)
      }.failure
    }
    #expect(
      found?.departures == ["delay of GET https://example.com/profile: 0.101 s instead of 0.05 s"])
  }

  @Test func theFixedStoreRefreshesOnce() async {
    await Timeline.explore(runs: 10) { timeline in
      let refreshes = try await countRefreshes(by: FixedTokenStore.self, on: timeline)
      #expect(refreshes == 1)
    }
  }

  @Test func explorationFindsTheLateSpinner() async {
    var found: Exploration.Failure?
    await withKnownIssue {
      found = await Timeline.explore { timeline in
        let content = try await loadFeed(on: LateSpinnerScreen.self, timeline)
        #expect(content == "feed")
      }.failure
    }
    #expect(found?.departures.map { $0.hasPrefix("lateness of the 0.3 s timer") } == [true])
  }

  @Test func theFixedScreenEndsOnTheFeed() async {
    await Timeline.explore(runs: 10) { timeline in
      let content = try await loadFeed(on: FixedLoadingScreen.self, timeline)
      #expect(content == "feed")
    }
  }
}
