#if compiler(>=6.1)
  import PlainApp
  import Testing
  import UnderstudySimulation

  @MainActor @Suite(.simulated) struct SearchModelTests {
    let network = MockNetwork()
    let model = SearchModel()

    @Test func searchesAfterAPause() async {
      network.stub(.get, "https://example.com/search?q=sw").json(["Sweden"])
      model.type("sw")
      await Simulation.timeline.advance(by: .milliseconds(299))
      network.expectNoRequest()
      await Simulation.timeline.advance(by: .milliseconds(1))
      #expect(model.results == ["Sweden"])
    }

    @Test func typingCancelsTheRequestThatItOutdates() async {
      network.stub(.get, "https://example.com/search?q=sw").json(["Sweden"]).delay(.seconds(5))
      network.stub(.get, "https://example.com/search?q=swift").json(["Swift"])
      model.type("sw")
      await Simulation.timeline.advance(by: .seconds(1))
      model.type("swift")
      await Simulation.timeline.advance(by: .seconds(60))
      #expect(model.results == ["Swift"])
      #expect(network.cancelledRequests.count == 1)
    }
  }
#endif
