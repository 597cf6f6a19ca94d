import LocationMocks
import TestSupport
import Testing

struct ExplorationTests {
  @Test func explorationDrawsTheTimeToAFixAndLosesSomeFixes() async {
    var (times, counts): (Set<Duration>, Set<Int>) = ([], [])
    await Timeline.explore(runs: 12) { timeline in
      let fetcher = MockLocationFetcher(timeline: timeline)
      let spy = DelegateSpy(fetcher)
      fetcher.move(to: home)
      fetcher.delayFirstFix(by: .seconds(1) ... .seconds(3))
      fetcher.mayLoseSignal(probability: 0.5)
      fetcher.startUpdatingLocation()
      await timeline.runUntilIdle()
      fetcher.move(to: work)
      #expect(
        spy.take().filter { $0 == "LocationError.locationUnknown" }.count == 2 - spy.fixes.count)
      times.insert(timeline.elapsed)
      counts.insert(spy.fixes.count)
    }
    #expect(times.count > 4 && times.allSatisfy { $0 >= .seconds(1) && $0 <= .seconds(3) })
    #expect(counts == [0, 1, 2])
  }

  @Test func outsideExplorationNoFaultStrikes() async throws {
    let rig = Rig()
    rig.fetcher.move(to: home)
    rig.fetcher.mayLoseSignal(probability: 1)
    #expect(try await rig.fetcher.currentLocation() == home)
    let geocoder = MockGeocoder(timeline: rig.timeline)
    geocoder.stub("Home", Placemark(coordinate: home.coordinate)).mayFail(probability: 1)
    #expect(try await geocoder.placemarks(for: "Home").count == 1)
  }

  @Test(arguments: [
    (true, "loss of the location signal: happened"),
    (false, #"failure of the lookup of 10.0, 20.0: happened"#),
  ])
  func anUnhandledFaultIsTheOnlyDeparture(isSignal: Bool, departure: String) async {
    var exploration: Exploration?
    let caught = await failures {
      exploration = await Timeline.explore { timeline in
        let (fetcher, geocoder) = (
          MockLocationFetcher(timeline: timeline), MockGeocoder(timeline: timeline)
        )
        fetcher.move(to: home)
        fetcher.mayLoseSignal(probability: isSignal ? 0.5 : 0)
        geocoder.stub("Home", Placemark(coordinate: home.coordinate)).delay(.zero ... .seconds(1))
          .mayFail(probability: isSignal ? 0 : 0.5)
        try await timeline.run {
          _ = try await geocoder.placemarks(at: fetcher.currentLocation().coordinate)
        }
      }
    }
    #expect(caught.count == 1)
    #expect(exploration?.failure?.departures == [departure])
  }

  @Test func theEndOfARunReleasesTheTasksThatStillWait() async {
    var tasks: [Task<Void, Never>] = []
    let ended = Locked(0)
    await Timeline.explore(runs: 1) { timeline in
      let (fetcher, geocoder) = (
        MockLocationFetcher(timeline: timeline), MockGeocoder(timeline: timeline)
      )
      fetcher.move(to: home)
      fetcher.delayFirstFix(by: .seconds(5))
      geocoder.stub("Home").delay(.seconds(5))
      tasks.append(
        Task {
          _ = try? await fetcher.currentLocation()
          ended.withLock { $0 += 1 }
        })
      tasks.append(
        Task {
          _ = try? await geocoder.placemarks(for: "Home")
          ended.withLock { $0 += 1 }
        })
      await timeline.settle()
    }
    await Timeline().settle()
    #expect(ended.value == tasks.count && !tasks.isEmpty)
  }
}
