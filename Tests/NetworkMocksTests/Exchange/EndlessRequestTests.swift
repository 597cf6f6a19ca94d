import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct EndlessRequestTests {
  private func network(timeline: Timeline? = nil) -> MockNetwork {
    let network = MockNetwork(timeline: timeline)
    network.limits.events = 5
    network.stub("*")
    return network
  }

  @Test func askingForTheSamePageForEverFailsAndNamesTheRequest() async {
    let found = await failures {
      let network = network()
      while await network.get("/orders").error == nil {}
      #expect(network.requests.count == 5)
    }
    #expect(
      found.map(\.message) == [
        """
        GET https://example.com/orders was sent 6 times with no time between them, and they keep coming.

        End the loop in the app, or give the stub a delay on a timeline. If the loop does end, raise \
        network.limits.events.
        """
      ])
  }

  @Test func theErrorThatEndsTheLoopIsNoSecondFailure() async throws {
    let count = Locked(0)
    try await withKnownIssue {
      let session = network().session
      while true { _ = try await session.data(from: url("/orders")) }
    } matching: { _ in
      count.withLock { $0 += 1 }
      return true
    }
    #expect(count.value == 1)
  }

  @Test func differentRequestsMayGoOnForLonger() async {
    let found = await failures {
      let network = network(timeline: Timeline())
      for page in 1... where await network.get("/orders?page=\(page)").error != nil { break }
    }
    #expect(
      found.headlines == [
        "GET https://example.com/orders?page=51 is the last of 51 requests with no time between them, and they keep coming."
      ])
  }

  @Test func anAppThatIgnoresTheErrorsIsLeftWaiting() async {
    let found = await failures {
      let timeline = Timeline()
      let network = network(timeline: timeline)
      network.goOffline()
      let app = Task { while !Task.isCancelled { await network.get("/orders") } }
      await timeline.settle()
      app.cancel()
      await app.value
    }
    #expect(found.count == 1)
  }

  @Test func aWaitBesideAPollerNamesWhatItWaitedFor() async throws {
    let line = #line + 11
    let found = try await failures {
      let timeline = Timeline()
      let network = network(timeline: timeline)
      let poller = Task {
        while true {
          await network.get("/status")
          try await timeline.clock.sleep(for: .seconds(1))
        }
      }
      defer { poller.cancel() }
      try await timeline.run { try await network.nextRequest(.post, "/orders") }
    }
    #expect(
      found.map { $0.message.split(separator: "\n").prefix(3) } == [
        [
          "The timeline never goes idle: more than 5 events fired, and they keep coming.",
          "Still awaited:", "  a request for POST /orders (EndlessRequestTests.swift:\(line))",
        ]
      ])
  }

  @Test func theCountStartsAgainWhenTimeMoves() async {
    let timeline = Timeline()
    let network = network(timeline: timeline)
    for _ in 1...3 {
      for _ in 1...5 { #expect(await network.get("/orders").status == 200) }
      await timeline.advance(by: .seconds(1))
    }
  }
}
