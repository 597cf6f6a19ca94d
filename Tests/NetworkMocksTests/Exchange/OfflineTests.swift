import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct OfflineTests {
  private let post = request("/outbox", body: "hello")

  /// The failures of `check` on a network that was offline for one attempt, and is online again.
  private func afterAttempt(_ check: (MockNetwork) async throws -> Void) async throws
    -> [CapturedFailure]
  {
    try await failures {
      let network = MockNetwork()
      network.stub("/outbox")
      network.goOffline()
      await network.send(post)
      network.goOnline()
      try await check(network)
    }
  }

  @Test func anAttemptSatisfiesNoCheckAndFailsExpectNoRequest() async throws {
    let found = try await afterAttempt { network in
      #expect(network.expectRequest(.post, "/outbox") == [] && network.requests.count == 1)
      network.expectRequests(inOrder: [(.post, "/outbox")])
      network.expectNoRequest(.post)
      try await network.nextRequest(within: .zero)
    }
    let details = """
      Requests:
        1. POST https://example.com/outbox (not sent: offline)

      1 matching attempt did not get through, because the network was offline.
      """
    #expect(
      found.prefix(3).map(\.message)
        == [
          "Expected 1 request for POST /outbox, but there was none.",
          "Expected a request for POST /outbox, but there was none.",
          "Expected no request for POST *, but there was 1.",
        ].map { "\($0)\n\n\(details)" })
    #expect(found.count == 4 && found.last?.message.contains(details) == true)
  }

  @Test func anOutboxThatFlushesPasses() async throws {
    let found = try await afterAttempt { network in
      await network.send(post)
      network.expectRequest(.post, "/outbox", count: 1)
      try await network.nextRequest()
    }
    #expect(found == [])
  }

  @Test func aRequestThatWaitsCountsOnceItIsSent() async throws {
    let timeline = Timeline()
    let network = MockNetwork(timeline: timeline)
    network.stub("/outbox")
    network.waitsForConnectivity = true
    network.goOffline()
    let pending = network.start(post)
    try await network.nextRequest()
    #expect(network.expectRequest("/outbox", count: ...1) == [])
    await timeline.advance(by: .seconds(5))
    network.goOnline()
    #expect(try await pending.reply().status == 200)
    network.expectRequests(.post, "/outbox", at: [.seconds(5)])
  }

  @Test func theTranscriptKeepsACauseBeforeItsEffect() async {
    let timeline = Timeline()
    let network = MockNetwork(timeline: timeline)
    network.stub("*")
    network.goOffline()
    await network.get("/c")
    network.goOnline()
    await network.get("/b")
    await network.get("/a")
    #expect(
      timeline.transcript.entries.map {
        $0.text.replacingOccurrences(of: "GET https://example.com", with: "")
      } == [
        "went offline", "/c sent", "/c failed: URLError.notConnectedToInternet", "went online",
        "/b sent",
        "/b answered 200", "/a sent", "/a answered 200",
      ])
  }

  @Test func aTasksLinesFollowTheRequestsThatItHasAwaited() async throws {
    let timeline = Timeline()
    let network = MockNetwork(timeline: timeline)
    network.stub("*")
    timeline.note("start")
    try await timeline.run {
      await withTaskGroup(of: Void.self) { group in
        for path in ["/b", "/a"] {
          group.addTask {
            await network.get(path)
            timeline.note("saved \(path)")
          }
        }
      }
    }
    #expect(
      timeline.transcript.entries.map {
        $0.text.replacingOccurrences(of: "GET https://example.com", with: "")
      }
        == [
          "start", "/a sent", "/a answered 200", "saved /a", "/b sent", "/b answered 200",
          "saved /b",
        ])
  }

  @Test func theMonitorReportsThePresentAndThenEachChange() async {
    let network = MockNetwork()
    let monitor: any ConnectivityMonitor = network.connectivityMonitor
    var early = monitor.updates().makeAsyncIterator()
    network.simulate(.wifi)
    network.simulate(.lte)
    network.goOffline()
    network.goOffline()
    #expect(
      !monitor.connectivity.isOnline && MockNetwork().connectivityMonitor.connectivity.isOnline)
    var late = monitor.updates().makeAsyncIterator()
    network.simulate(NetworkConditions(isConstrained: true))
    network.goOnline()

    let changes = [
      NetworkConnectivity(isOnline: true), NetworkConnectivity(isOnline: true, isExpensive: true),
      NetworkConnectivity(isOnline: false),
      NetworkConnectivity(isOnline: true, isConstrained: true),
    ]
    for change in changes { #expect(await early.next() == change) }
    for change in changes.suffix(2) { #expect(await late.next() == change) }
  }

  @Test func cancellingATaskEndsItsUpdates() async {
    let monitor = MockNetwork().connectivityMonitor
    let task = Task { await monitor.updates().reduce(0) { count, _ in count + 1 } }
    task.cancel()
    #expect(await task.value <= 1)
  }
}
