#if compiler(>=6.1)
  import Foundation
  import PlainApp
  import Testing
  import UnderstudySimulation

  /// A thousand cases in all, in a new order each time. None sets anything up or cleans it away.
  @MainActor @Suite(.simulated) struct PodcastScreenTests {
    private func episode(_ number: Int) throws -> URL {
      try #require(URL(string: "https://example.com/\(number).mp3"))
    }

    @available(iOS 17, macOS 14, *)
    @Test(arguments: (0..<500).shuffled()) func aFailedDownloadIsTriedAgain(number: Int)
      async throws
    {
      MockNetwork().stub("/*.mp3").fail(.networkConnectionLost).then().text("audio")
      let screen = PodcastScreen()

      screen.download(try episode(number))
      await Simulation.timeline.advance(until: { !screen.episodes.isEmpty })

      #expect(screen.episodes == ["\(number).mp3"])
      #expect(Simulation.timeline.elapsed == .seconds(60))
    }

    @available(iOS 17, macOS 14, *)
    @Test(arguments: (0..<500).shuffled()) func loggingOutForgetsTheEpisodes(number: Int)
      async throws
    {
      MockNetwork().stub("/*.mp3").text("audio")
      let screen = PodcastScreen()
      screen.download(try episode(number))
      await Simulation.timeline.settle()
      #expect(PodcastScreen().episodes == ["\(number).mp3"])

      NotificationCenter.default.post(name: .didLogOut, object: nil)

      #expect(screen.episodes.isEmpty)
    }
  }
#endif
