import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct LiveStreamTests {
  let timeline = Timeline()
  let network: MockNetwork

  init() {
    network = MockNetwork(timeline: timeline)
  }

  private func listen() async throws -> (log: DelegateLog, task: URLSessionTask) {
    let log = DelegateLog()
    let task = log.session(network.configuration).dataTask(with: request("/feed"))
    task.resume()
    try await network.nextRequest()
    return (log, task)
  }

  @Test func eachPieceArrivesWhenTheTestWritesIt() async throws {
    let feed = network.stub(.get, "/feed").events(["first"]).liveStream()
    let (log, _) = try await listen()
    await timeline.advance(by: .seconds(59))
    feed.send(Data("a".utf8))
    await timeline.advance(by: .seconds(59))
    #expect(log.calls == ["response 200", "data data: first\n\n", "data a"])

    feed.send(event: "b")
    feed.finish()

    #expect(try await log.completed().suffix(2) == ["data data: b\n\n", "complete"])
    #expect(
      timeline.transcript.entries.map { $0.text.dropFirst(29) } == [
        "sent", "answered 200", "streamed 1 byte", "streamed 9 bytes", "finished",
      ])
  }

  @Test func whatIsWrittenWhileNoResponseIsOpenGoesToTheNext() async throws {
    let feed = network.stub("/feed").liveStream(contentType: "application/x-ndjson")
    let (_, cancelled) = try await listen()
    cancelled.cancel()
    await timeline.settle()
    feed.send("a")
    feed.drop()
    feed.send("b")
    feed.finish()

    let first = try await DelegateLog().run(request("/feed"), network.configuration)
    let second = await network.get("/feed")

    #expect(
      first == ["response 200", "data a", "error \(URLError.networkConnectionLost.rawValue)"])
    #expect(second.text == "b" && second.response?.mimeType == "application/x-ndjson")
  }

  @Test func everyOpenResponseGetsIt() async throws {
    let feed = network.stub("/feed").header("Content-Encoding", "gzip").liveStream()
    let logs = try await [listen().log, listen().log]
    feed.send(Data(Zipped.gzip.prefix(5)))
    feed.send(Data(Zipped.gzip.dropFirst(5)))
    feed.finish()
    for log in logs {
      #expect(try await log.completed() == ["response 200", "data \(Zipped.text)", "complete"])
    }
  }

  @Test func aSilentStreamTimesOut() async throws {
    _ = network.stub("/feed").liveStream()
    #expect(try await timeline.run { await network.get("/feed") }.code == .timedOut)
  }

  @Test func aBadEventFailsAtItsLine() {
    expectFailure(#"The id "a\n" of a server-sent event has a line break. Remove it."#) {
      $0.stub("*").liveStream().send(event: ServerSentEvent(data: "", id: "a\n"))
    }
  }
}
