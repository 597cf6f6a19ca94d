#if compiler(>=6.1)
  import Foundation
  import Habits
  import Testing
  import UnderstudySimulation

  @MainActor @Suite struct OutboxTests {
    @Test func sendsAfterTheNextLaunch() async throws {
      let phone = Simulation.Device()
      try await Simulation.run(on: phone) { timeline in
        MockNetwork().goOffline()
        try Outbox().add("run")
        await timeline.advance(by: .seconds(100))
      }

      try await Simulation.run(on: phone) { timeline in
        let network = MockNetwork()
        network.stub(.post, "/check-ins").text("")
        let outbox = try Outbox()
        #expect(outbox.pending == ["run"])
        await timeline.advance(until: { outbox.pending.isEmpty })
        network.expectRequests(.post, "/check-ins", at: [.zero])
      }
    }

    @Test(.simulated) func startsEmptyOnANewDevice() throws {
      #expect(try Outbox().pending.isEmpty)
    }

    @Test(.simulated) func sendsAgainWhatASuspensionCutOff() async throws {
      let network = MockNetwork()
      network.stub(.post, "/check-ins").text("").delay(.seconds(2))
      let outbox = try Outbox()
      try outbox.add("run")

      await Simulation.device.suspend(for: .seconds(600))
      await Simulation.timeline.advance(until: { outbox.pending.isEmpty })

      network.expectRequests(.post, "/check-ins", at: [.zero, .seconds(630)])
    }
  }
#endif
