import Foundation
import TestSupport
import Testing

@testable import NetworkMocks

@Suite struct RaceTests {
  let network = MockNetwork()

  @Test func aGroupThatCancelsItsOtherRequestsEnds() async {
    network.stub("*")
    network.stub("/0").fail(.offline)
    for _ in 0..<200 {
      await #expect(throws: URLError.self) {
        try await withThrowingTaskGroup(of: Void.self) { [session = network.session] group in
          for index in 0..<4 {
            group.addTask { _ = try await session.data(from: url("/\(index)")) }
          }
          for try await _ in group {}
        }
      }
    }
  }

  @Test func theAnswerOfAClosureIsScheduledWhenTheWaitEnds() async throws {
    network.stub("*").respond { _, _ in MockResponse() }
    _ = network.start(request("/a"))
    try await network.nextRequest()
    #expect(network.server.state.withLock { $0.inFlight.isEmpty })
  }

  @Test func aClosureThatWaitsForTheTestDoesNotHoldUpTheWait() async throws {
    let gate = Wait<String>()
    network.stub("*").respond { _, _ in MockResponse().text(try await gate.awaited()) }
    let pending = network.start(request("/a"))
    try await network.nextRequest()
    gate.answer("late")
    #expect(try await pending.reply().text == "late")
  }

  @Test func aHoldDoesNotKeepACancelledRequest() {
    let network = MockNetwork(timeline: Timeline())
    let hold = network.stub("*").hold()
    let loader = MockURLProtocol(request: request("/a"), cachedResponse: nil, client: nil)
    let connection = DirectConnection(loader, route: Route(server: nil)) { $0() }
    Exchange(server: network.server, connection: connection).start()
    let isAlive = { [weak exchange = network.server.state.value.inFlight[0]] in exchange != nil }
    #expect(isAlive())
    connection.stop()
    withExtendedLifetime(hold) { #expect(!isAlive()) }
  }

  #if canImport(FoundationNetworking)
    @Test func aRequestThatWasJustResumedCounts() {
      network.stub("*")
      for count in 1...50 {
        _ = network.start(request("/a"))
        #expect(network.requests.count == count)
      }
    }

    @Test func theRecordCanBeReadOnTheSessionsQueue() throws {
      let task = network.session.dataTask(with: request("/a"))
      defer { task.cancel() }
      #expect(try #require(TaskInternals(task).workQueue).sync { network.requests } == [])
    }
  #endif
}
