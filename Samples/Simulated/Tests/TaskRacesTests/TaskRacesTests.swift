import TaskRaceScenarios
import TaskRaces
import Testing
import UnderstudySimulation

/// Each bug passes the plain run. The benchmark repeats these with 50 sets of seeds, and the fixes
/// with 10,000 runs.
@Suite struct TaskRacesTests {
  @Test(arguments: TaskRace.allCases) func explorationFindsTheBug(_ race: TaskRace) async throws {
    var exploration: Exploration?
    await withKnownIssue {
      exploration = await Simulation.explore { _ in #expect(await race.isRight(isFixed: false)) }
    }
    let failure = try #require(exploration?.failure)
    #expect(failure.isRepeatable && (1...3).contains(failure.departures.count))
  }

  @Test(arguments: TaskRace.allCases) func theFixHolds(_ race: TaskRace) async {
    await Simulation.explore { _ in #expect(await race.isRight(isFixed: true)) }
  }

  /// The manual shows this test, with its report and its picture.
  @Test func loadsOnce() async {
    await withKnownIssue {
      await Simulation.explore { _ in
        let backend = Backend()
        let cache = ImageCache(backend: backend)
        async let first = cache.image(named: "logo")
        async let second = cache.image(named: "logo")
        _ = await (first, second)
        let downloads = await backend.calls
        #expect(downloads == 1)
      }
    }
  }
}
