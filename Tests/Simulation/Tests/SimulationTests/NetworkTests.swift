import Foundation
import TestSupport
import Testing
import UnderstudySimulation

private let url = URL(string: "https://example.invalid/weather")!

/// The app's code: after a failure, wait 2 s and try once more.
private func forecast() async throws -> String {
  if let (data, _) = try? await URLSession.shared.data(from: url) {
    return String(decoding: data, as: UTF8.self)
  }
  try await Task.sleep(for: .seconds(2))
  return try await String(decoding: URLSession.shared.data(from: url).0, as: UTF8.self)
}

@Suite struct NetworkTests {
  /// A library's session, which is made outside any simulation.
  private static let kept = URLSession(configuration: .default)

  enum Session: CaseIterable {
    case shared, kept, standard, ephemeral

    #if !os(Linux)
      // There a session that was made outside every simulation is out of reach.
      static let allCases: [Session] = [.shared, .standard, .ephemeral]
    #endif
  }

  @Test func retriesAfterATimeout() async throws {
    try await Simulation.run { timeline in
      let network = MockNetwork()
      network.stub("/weather").neverRespond().then().text("sunny")

      let text = try await forecast()  // Uses URLSession.shared and Task.sleep.

      #expect(text == "sunny")
      #expect(timeline.elapsed == .seconds(62))
    }
  }

  @Test(arguments: Session.allCases, 0..<4)
  func eachSessionSendsToTheSimulationThatCalls(_ kind: Session, number: Int) async throws {
    let kept = Self.kept
    try await Simulation.run { timeline in
      MockNetwork().stub("/weather").text("\(number)").cookie("id", "\(number)").delay(.seconds(5))
      let session =
        switch kind {
        case .shared: URLSession.shared
        case .kept: kept
        case .standard: URLSession(configuration: .default)
        case .ephemeral: URLSession(configuration: .ephemeral)
        }
      let (data, _) = try await session.data(from: url)
      #expect(data == Data("\(number)".utf8))
      #expect(timeline.elapsed == .seconds(5))
    }
    #expect(HTTPCookieStorage.shared.cookies(for: url) ?? [] == [])
  }

  @Test func withNoNetworkTheTestFails() async throws {
    let line = #line + 2
    let found = try await failures {
      try await Simulation.run { _ in _ = try? await forecast() }
    }
    found.expectOne(
      """
      GET \(url) was not sent, because the simulation has no network.

      Make one inside the simulation, before the code sends its request:
        let network = MockNetwork()
        network.stub(.get, "\(url)").text("")
      """, line: line)
  }

  @Test func aSessionWithOtherProtocolsReachesNoHost() async throws {
    let server = try LoopbackServer { _ in [.reply("200 OK")] }
    let real = try #require(URL(string: server.base))
    let found = try await failures {
      try await Simulation.run { _ in
        let configuration = URLSessionConfiguration.ephemeral
        configuration.protocolClasses?.removeFirst()
        _ = try? await URLSession(configuration: configuration).data(from: real)
      }
    }
    #expect(
      found.headlines == ["GET \(real) was not sent, because the simulation has no network."])
    #expect(server.requests.isEmpty)
  }

  @Test func aCheckTakesInARequestThatWasJustResumed() async throws {
    try await Simulation.run { _ in
      let network = MockNetwork()
      network.stub("/weather")
      URLSession.shared.dataTask(with: url) { _, _, _ in }.resume()
      network.expectRequest(.get, "/weather")
    }
  }

  @Test func aHostThatTheTestNamesIsReachedWhileTimeStandsStill() async throws {
    let server = try LoopbackServer { _ in [.reply("200 OK", [], "real")] }
    let real = try #require(URL(string: server.base))
    try await Simulation.run { timeline in
      MockNetwork().passThrough(hosts: [server.host])
      timeline.schedule(after: .seconds(1)) {}
      let (data, _) = try await URLSession.shared.data(from: real)
      #expect(data == Data("real".utf8) && timeline.elapsed == .zero)
    }
  }

  @Test func aHostThatTheTestNamesIsReachedUnderEverySeed() async throws {
    let server = try LoopbackServer { _ in [.reply("200 OK", [], "real")] }
    let real = try #require(URL(string: server.base))
    await Simulation.explore(runs: 30) { _ in
      MockNetwork().passThrough(hosts: [server.host])
      let (data, _) = try await URLSession.shared.data(from: real)
      #expect(data == Data("real".utf8))
    }
    #expect(server.requests.count == 30)
  }

  @Test func aMocksFailureCanBeAKnownIssue() async throws {
    try await Simulation.run { _ in
      await withKnownIssue {
        _ = MockNetwork()
        _ = try? await URLSession.shared.data(from: url)
      }
    }
  }

  @Test(arguments: [true, false])
  func theSharedCacheIsTheSimulationsAndAgesInItsTime(isSharedSession: Bool) async throws {
    try await Simulation.run { _ in
      let network = MockNetwork()
      network.stub("/weather").text("sunny").header("Cache-Control", "max-age=300")
      let session = isSharedSession ? URLSession.shared : URLSession(configuration: .default)
      for _ in 1...4 {
        _ = try await session.data(from: url)
        try await Task.sleep(for: .seconds(100))
      }
      #expect(URLCache.shared.cachedResponse(for: URLRequest(url: url))?.data.count == 5)
      URLCache.shared.removeAllCachedResponses()
      _ = try await session.data(from: url)
      network.expectRequests(.get, "/weather", at: [.zero, .seconds(300), .seconds(400)])
    }
  }

  #if canImport(FoundationNetworking)
    @Test func aSessionListsAndCancelsItsTasksInOrder() async throws {
      try await Simulation.run { timeline in
        MockNetwork().stub("*").neverRespond()
        let (session, ended) = (URLSession(configuration: .ephemeral), Locked<[Int]>([]))
        let tasks = (0..<20).map { index in
          session.dataTask(with: url) { _, _, _ in ended.withLock { $0.append(index) } }
        }
        for task in tasks { task.resume() }
        let listed = Locked<[[URLSessionTask]]>([])
        session.getAllTasks { all in listed.withLock { $0.append(all) } }
        session.getTasksWithCompletionHandler { data, _, _ in listed.withLock { $0.append(data) } }
        await timeline.settle()

        session.invalidateAndCancel()
        await timeline.settle()

        #expect(listed.value == [tasks, tasks] && ended.value == Array(0..<20))
      }
    }
  #endif

  @Test func aWaitBesideAPollerNamesWhatItWaitedFor() async throws {
    let found = try await failures {
      try await Simulation.run(limits: .init(events: 50)) { _ in
        let network = MockNetwork()
        Task { while true { try await Task.sleep(for: .seconds(1)) } }
        try await network.nextRequest(.post, "/orders")
      }
    }
    #expect(
      found.map { $0.message.contains("Still awaited:\n  a request for POST /orders (") } == [true])
  }

  @Test func anEndlessLoopOfRequestsIsNamed() async throws {
    let found = try await failures {
      try await Simulation.run(limits: .init(events: 50)) { _ in
        MockNetwork().stub("/weather")
        while true { _ = try await URLSession.shared.data(from: url) }
      }
    }
    #expect(
      found.headlines == [
        "GET \(url) was sent 51 times with no time between them, and they keep coming."
      ])
  }

  @Test func withinCountsVirtualTime() async throws {
    let found = try await failures {
      try await Simulation.run { _ in
        let network = MockNetwork()
        network.stub("/weather")
        Task {
          try await Task.sleep(for: .seconds(3600))
          _ = try await forecast()
        }
        try await network.nextRequest(within: .seconds(5))
      }
    }
    #expect(
      found.headlines == [
        "Expected another request, but none came within 5 s, by 5 s on the timeline."
      ])
  }

  @Test func aNetworkThatHasReplacedAnotherSaysSo() async throws {
    let line = #line + 3
    let found = try await failures {
      try await Simulation.run { _ in
        MockNetwork().stub("/weather")
        MockNetwork().stub("/news")
        _ = try? await URLSession.shared.data(from: url)
      }
    }
    #expect(
      found.map { $0.message.split(separator: "\n")[1] } == [
        """
        This network, made at NetworkTests.swift:\(line + 1), has replaced the one made at \
        NetworkTests.swift:\(line), whose stubs no longer answer. A simulation has one network: make \
        it once, and pass it on.
        """
      ])
  }

  @Test func aRequestThatTheTestLeavesBehindFailsItIfItHasNoStub() async throws {
    let found = try await failures {
      try await Simulation.run { _ in
        _ = MockNetwork()
        Task { try await URLSession.shared.data(from: url) }
      }
    }
    #expect(found.headlines == ["No stub matches GET \(url)."])
  }

  @Test func whatIsLeftAfterTheEndReachesNoHostAndFailsNothing() async throws {
    let (parking, outcome) = (Parking(), Wait<URLError.Code?>())
    let found = try await failures {
      try await Simulation.run { _ in
        Task {
          await parking.park()
          URLSession.shared.dataTask(with: url) { outcome.answer(($2 as? URLError)?.code) }
            .resume()
        }
      }
      parking.release()
      #expect(try await outcome.outcome().get() == .unsupportedURL)
    }
    #expect(found.isEmpty)
  }
}
