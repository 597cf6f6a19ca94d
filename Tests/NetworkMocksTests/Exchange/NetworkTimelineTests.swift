import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct NetworkTimelineTests {
  let timeline: Timeline
  let network: MockNetwork

  init() {
    timeline = Timeline()
    network = MockNetwork(timeline: timeline)
  }

  private func run(_ request: URLRequest, in session: URLSession? = nil) async throws -> Reply {
    try await timeline.run { await (session ?? network.session).send(request) }
  }

  @Test func aStubWithNoDelayAnswersWithoutTheTimeline() async {
    network.stub("/a").text("now")
    #expect(await network.get("/a").text == "now")
    #expect(timeline.pendingCount == 0)
  }

  @Test func aDelayEndsExactlyOnTime() async {
    network.stub("/a").text("late").delay(.milliseconds(500))
    let pending = network.start(request("/a"))

    await timeline.advance(by: .milliseconds(499))
    #expect(pending.current == nil)
    await timeline.advance(by: .milliseconds(1))
    #expect(pending.current?.text == "late")
    timeline.expectNothingScheduled()
  }

  @Test func withoutATimelineADelayIsRealTime() async {
    let network = MockNetwork()
    network.stub("/a").chunks([Data("a".utf8), Data("b".utf8)], every: .milliseconds(5)).delay(
      .milliseconds(20))
    let start = ContinuousClock.now
    #expect(await network.get("/a").text == "ab")
    #expect(.now - start >= .milliseconds(30))
  }

  @Test(arguments: [(nil, 60_000), (5, 5_000), (10.3, 10_300), (120, 120_000)] as [(Double?, Int)])
  func silenceEndsAtTheTimeoutInterval(_ timeout: Double?, _ milliseconds: Int) async throws {
    network.stub("/a").neverRespond()
    let reply = try await run(request("/a", timeout: timeout))
    #expect(reply.code == .timedOut)
    #expect((reply.error as? URLError)?.failingURL == url("/a"))
    #expect(timeline.elapsed == .milliseconds(milliseconds))
  }

  @Test func aDelayThatReachesTheTimeoutLosesToIt() async throws {
    network.stub("/a").delay(.seconds(5))
    #expect(try await run(request("/a", timeout: 5)).code == .timedOut)
    timeline.expectNothingScheduled()
    #expect(try await run(request("/a", timeout: 5.001)).status == 200)
  }

  @Test(arguments: [Double.infinity, .nan, 0, -1, .greatestFiniteMagnitude])
  func aTimeoutThatIsNoTimeNeverPasses(_ timeout: Double) async throws {
    network.stub("/a").delay(.seconds(1000))
    #expect(try await run(request("/a", timeout: timeout)).status == 200)
  }

  @Test func heldAndComputedResponsesTimeOutToo() async throws {
    _ = network.stub("/held").hold()
    network.stub("/computed").respond { [timeline] _, _ in
      try await timeline.clock.sleep(for: .seconds(100))
      return MockResponse()
    }
    #expect(try await run(request("/held")).code == .timedOut)
    #expect(try await run(request("/computed")).code == .timedOut)
    #expect(timeline.elapsed == .seconds(120))
  }

  @Test func theTimeoutStartsAfreshWithEachChunk() async throws {
    network.stub("/a").chunks([Data("a".utf8), Data("b".utf8), Data("c".utf8)], every: .seconds(4))
    #expect(try await run(request("/a", timeout: 5)).text == "abc")
    #expect(timeline.elapsed == .seconds(12))
  }

  #if canImport(FoundationNetworking)
    @Test func theConfigurationsTimeoutsApply() async throws {
      network.stub("/silent").neverRespond()
      network.stub("/dripping").chunks(Array(repeating: Data([1]), count: 99), every: .seconds(1))
      let configuration = network.configuration
      configuration.timeoutIntervalForRequest = 7
      configuration.timeoutIntervalForResource = 10.5
      let session = URLSession(configuration: configuration)

      #expect(try await run(request("/silent"), in: session).code == .timedOut)
      #expect(timeline.elapsed == .seconds(7))
      #expect(try await run(request("/dripping"), in: session).code == .timedOut)
      #expect(timeline.elapsed == .milliseconds(17_500))
    }

    @Test func aSuspendedTaskGetsItsResponseOnceItIsResumed() async {
      network.stub("/a").text("ok").delay(.seconds(1))
      let pending = network.start(request("/a"))
      pending.task.suspend()
      await timeline.advance(by: .seconds(2))
      #expect(pending.current == nil)

      pending.task.resume()
      await timeline.settle()

      #expect(pending.current?.text == "ok")
      #expect(network.requests.count == 1 && network.cancelledRequests.isEmpty)
    }
  #endif

  @Test func aDelegateGetsEachChunkAtItsTime() async {
    network.stub("/a").chunks([Data("a".utf8), Data(), Data("b".utf8)], every: .seconds(1))
      .header("Content-Type", "application/x-ndjson").keepOpen()
    let log = DelegateLog()
    log.session(network.configuration).dataTask(with: request("/a")).resume()

    await timeline.advance(by: .seconds(2))
    #expect(log.calls == ["response 200", "data a"])
    await timeline.advance(by: .seconds(1))
    #expect(log.calls == ["response 200", "data a", "data b"])
    await timeline.runUntilIdle()
    #expect(log.calls.last == "error \(URLError.timedOut.rawValue)")
    #expect(timeline.elapsed == .seconds(63))
  }

  @Test func cancellingIsRecordedAndStopsDelivery() async {
    network.stub("/a").chunks([Data("a".utf8), Data("b".utf8)], every: .seconds(1))
      .header("Content-Type", "application/x-ndjson")
    let log = DelegateLog()
    let task = log.session(network.configuration).dataTask(with: request("/a"))
    task.resume()
    await timeline.advance(by: .seconds(1))

    task.cancel()
    await timeline.settle()

    timeline.expectNothingScheduled()
    #expect(log.calls == ["response 200", "data a", "error \(URLError.cancelled.rawValue)"])
    #expect(network.cancelledRequests.map(\.url) == [url("/a")])
    #expect(timeline.transcript.entries.last?.text == "GET https://example.com/a cancelled")
  }

  @Test func latencyAndBandwidthAddToTheDelay() async throws {
    network.simulate(.threeG)
    network.stub("/a").data(Data(count: 25_000)).delay(.seconds(1))
    network.stub("/own").simulate(NetworkConditions(latency: .seconds(2), bytesPerSecond: 3))
      .respond { _, _ in MockResponse().text("abcdef") }

    #expect(try await run(request("/a")).data.count == 25_000)
    #expect(timeline.elapsed == .milliseconds(1_450))
    #expect(try await run(request("/own")).text == "abcdef")
    #expect(timeline.elapsed == .milliseconds(5_450))
  }

  @Test func theTranscriptTellsTheStoryWithoutCredentials() async throws {
    network.stub("/old").redirect(to: "/new")
    network.stub("/new").chunks([Data([1])], every: .seconds(1)).delay(.seconds(1))
    network.stub("/b").fail(CancellationError()).delay(.seconds(3))
    network.stub("/c").fail(URLError(.zeroByteResource))

    _ = try await run(request("https://ada:pw@example.com/old?access_token=abc&page=1"))
    _ = try await run(request("/b"))
    _ = try await run(request("/c"))

    let old = "GET https://ada:***@example.com/old?access_token=***&page=1"
    let new = "GET https://ada:***@example.com/new"
    #expect(
      timeline.transcript.entries.map { "\($0.time.components.seconds) \($0.text)" } == [
        "0 \(old) sent", "0 \(old) redirected by 302", "0 \(new) sent", "1 \(new) answered 200",
        "2 \(new) finished", "2 GET https://example.com/b sent",
        "5 GET https://example.com/b failed: CancellationError", "5 GET https://example.com/c sent",
        "5 GET https://example.com/c failed: URLError -1014",
      ])
  }

  @Test func aDelayedAnswerIsListedBeforeWhatItCauses() async throws {
    network.stub("/a").delay(.seconds(1))
    try await timeline.run {
      await network.get("/a")
      timeline.note("shown")
    }
    #expect(
      timeline.transcript.entries.map(\.text).suffix(2) == [
        "GET https://example.com/a answered 200", "shown",
      ])
  }

  @Test func racingRequestsGiveTheSameTranscript() async throws {
    network.stub("/*").delay(.seconds(1))
    try await timeline.run {
      await withTaskGroup(of: Void.self) { group in
        for name in ["c", "a", "b"] { group.addTask { await network.get("/\(name)") } }
      }
    }
    #expect(
      timeline.transcript.entries.map { $0.text.dropFirst(24) } == [
        "a sent", "b sent", "c sent", "a answered 200", "b answered 200", "c answered 200",
      ])
  }

  @Test func outsideExplorationARangeIsItsLowerBoundAndNoFaultStrikes() async throws {
    network.stub("/a").delay(.seconds(1) ... .seconds(9)).mayFail(probability: 1)
    #expect(try await run(request("/a")).status == 200)
    #expect(timeline.elapsed == .seconds(1))
  }

  @Test func explorationDrawsDelaysAndFaults() async {
    let seen = Locked<(times: Set<Duration>, outcomes: Set<Int>)>(([], []))
    await Timeline.explore(runs: 24) { timeline in
      let network = MockNetwork(timeline: timeline)
      network.stub("/a").delay(.seconds(1) ... .seconds(9))
        .mayFail(probability: 0.6, with: [.serverError, .offline])
      let reply = try await timeline.run { await network.get("/a") }
      let (elapsed, outcome) = (timeline.elapsed, reply.status ?? reply.code?.rawValue ?? 0)
      seen.withLock { $0 = ($0.times.union([elapsed]), $0.outcomes.union([outcome])) }
    }
    #expect(seen.value.outcomes == [200, 500, URLError.notConnectedToInternet.rawValue])
    #expect(seen.value.times.count > 3)
    #expect(seen.value.times.allSatisfy { $0 >= .seconds(1) && $0 <= .seconds(9) })
  }

  @Test func awaitingADelayThatNothingAdvancesEndsInAnError() async {
    let found = await failures {
      let network = MockNetwork(timeline: Timeline(limits: .init(stuck: .milliseconds(10))))
      network.stub("/a").delay(.seconds(1))
      let reply = await network.get("/a")
      #expect(reply.error != nil && reply.code == nil)
    }
    #if canImport(FoundationNetworking)
      #expect(found.map { $0.message.contains("nothing has moved the timeline") } == [true])
    #else
      #expect(found.count <= 1)
    #endif
  }

  @Test(arguments: [MockURLSession.Completion.afterResume, .manually])
  func awaitingAMockSessionThatNothingAnswersFails(_ completion: MockURLSession.Completion) async {
    let found = await failures {
      let session = MockURLSession(
        data: Data(), completes: completion, delay: .seconds(1),
        timeline: Timeline(limits: .init(stuck: .milliseconds(10))))
      #expect((try? await session.data(from: url("/a"))) == nil)
    }
    #expect(found.map { $0.message.contains("nothing has moved the timeline") } == [true])
  }

  @Test func aRequestLeftOverEndsWithItsExploredRun() async throws {
    let leftOver = Locked<Pending?>(nil)
    await Timeline.explore(runs: 1) { timeline in
      let network = MockNetwork(timeline: timeline)
      network.stub("/a").delay(.seconds(1))
      leftOver.replace(with: network.start(request("/a")))
      try await network.nextRequest()
    }
    #expect(try await leftOver.value?.reply().code == .cancelled)
  }
}
