import Foundation
import NetworkMocks
import TestSupport
import Testing

extension RealTraffic {
  @Suite struct InterceptionTests {
    let server: LoopbackServer

    init() throws {
      server = try LoopbackServer { _ in [.reply("200 OK", ["Cache-Control: no-store"], "real")] }
    }

    private func network(answering text: String, timeline: Timeline? = nil) -> MockNetwork {
      let network = MockNetwork(timeline: timeline)
      network.stub(server.host).text(text)
      return network
    }

    private func fetch() async -> String { await URLSession.shared.send(request(server.base)).text }

    @Test func cookiesStayWithTheirNetwork() async {
      let (first, second) = (MockNetwork(), network(answering: ""))
      first.stub(server.host).cookie("sid", "first")
      await first.interceptSharedSession { _ = [await fetch(), await fetch()] }
      await second.interceptSharedSession { _ = await fetch() }
      #expect(await fetch() == "real")

      let sent = (first.requests + second.requests).map { $0.value(forHTTPHeaderField: "Cookie") }
      #expect(sent == [nil, "sid=first", nil])
      #expect(server.requests.map { $0.headers["cookie"]?.contains("sid=first") } != [true])
    }

    @Test func turnsInsideAnotherTakeTurns() async {
      await MockNetwork().interceptSharedSession {
        await withTaskGroup(of: Void.self) { group in
          for name in ["a", "b", "c"] {
            group.addTask {
              #expect(
                await network(answering: name).interceptSharedSession { await fetch() } == name)
            }
          }
        }
      }
    }

    @Test @MainActor func turnsNestAndThenTheSessionIsRealAgain() async {
      let texts = await network(answering: "outer").interceptSharedSession {
        [
          await fetch(), await network(answering: "inner").interceptSharedSession { await fetch() },
          await fetch(),
        ]
      }
      #expect(texts == ["outer", "inner", "outer"])
      #expect(server.requests.isEmpty)
      #expect(await fetch() == "real")
    }

    #if os(Linux)
      @Test func everySessionIsReached() async throws {
        let (earlier, emptied) = (
          URLSession(configuration: .default), URLSessionConfiguration.ephemeral
        )
        emptied.protocolClasses = []
        let network = network(answering: "mock")
        try await network.interceptSharedSession {
          for session in [
            earlier, URLSession(configuration: .ephemeral), URLSession(configuration: emptied),
          ] {
            #expect(await session.send(request(server.base)).text == "mock")
          }
          let contents = Wait<Data?>()
          Thread.detachNewThread { [server] in
            contents.answer(try? Data(contentsOf: url(server.base)))
          }
          let data = try await contents.awaited()
          #expect(data == Data("mock".utf8))
        }
        #expect(server.requests.isEmpty)
        #expect(await earlier.send(request(server.base)).text == "real")
      }

      @Test func aTaskThatOutlastsTheClosureStaysWithItsNetwork() async throws {
        let (network, hasEnded) = (network(answering: "mock"), Wait<Void>())
        let late = await network.interceptSharedSession {
          await Task.yield()
          return Task {
            try await hasEnded.awaited()
            return await fetch()
          }
        }
        hasEnded.answer(())
        #expect(try await late.value == "mock" && server.requests.isEmpty)
      }
    #endif

    @Test func aNamedHostIsStillReached() async {
      let network = MockNetwork()
      network.passThrough(hosts: [server.host])
      #expect(await network.interceptSharedSession { await fetch() } == "real")
    }

    @Test func parallelTestsTakeTurnsAndDetachedWorkIsCaught() async {
      await withTaskGroup(of: Void.self) { group in
        for number in 0..<8 {
          group.addTask {
            let network = network(answering: "\(number)")
            await network.interceptSharedSession {
              #expect(await fetch() == "\(number)")
              #expect(await Task.detached { await fetch() }.value == "\(number)")
            }
            #expect(network.requests.count == 2)
          }
        }
      }
      #expect(server.requests.isEmpty)
    }

    @Test func anotherTestThatIsCaughtDoesNotTakeTheNetworkOver() async throws {
      let (began, neighbour, capture) = (Wait<Void>(), TestRun(), FailureCapture())
      let caught = Task {
        try await began.awaited()
        return await TestRun.$scoped.withValue(neighbour) {
          await FailureCapture.$current.withValue(capture) { await fetch() }
        }
      }
      let text = try await TestRun.$scoped.withValue(TestRun()) {
        let timeline = Timeline()
        let sleeper = Task { try await timeline.clock.sleep(for: .seconds(1)) }
        let text = try await network(answering: "a", timeline: timeline).interceptSharedSession {
          began.answer(())
          return try await caught.value
        }
        await timeline.settle()
        await neighbour.windDown()
        await timeline.advance(by: .seconds(1))
        try await sleeper.value
        return text
      }
      #expect(text == "a" && capture.failures.isEmpty)
    }

    @Test func aTurnThatNeverEndsFailsTheTestThatWaits() async throws {
      let (began, finish) = (Wait<Void>(), Wait<Void>())
      let line = #line + 2
      let holder = Task {
        try await MockNetwork().interceptSharedSession {
          began.answer(())
          try await finish.awaited()
        }
      }
      try await began.awaited()

      let found = await failures {
        let timeline = Timeline(limits: .init(busy: .milliseconds(20)))
        let text = await network(answering: "late", timeline: timeline).interceptSharedSession {
          await fetch()
        }
        #expect(text == "late")
      }
      finish.answer(())
      try await holder.value

      #expect(
        found.map(\.message) == [
          """
          The shared session stayed intercepted at InterceptionTests.swift:\(line) for 0.02 s of real time.

          Tests take turns at it. Let that closure end, and in Swift Testing await this call.
          """
        ])
    }
  }
}
