import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct ReplayedTimeTests {
  private let timeline = Timeline()
  private let network: MockNetwork
  private let scratch: Scratch

  init() throws {
    network = MockNetwork(timeline: timeline)
    scratch = try Scratch()
  }

  private func replay(_ entries: String..., creator: String = "Browser") throws {
    let text = #"{"log":{"creator":{"name":"\#(creator)"},"entries":["#
    let data = Data((text + entries.joined(separator: ",") + "]}}").utf8)
    try network.replay(har: scratch.file("a.har", data), timings: true)
  }

  /// An entry with further members.
  private func entry(_ members: String, response: String? = nil) -> String {
    "{\(members)," + harEntry(response: response).dropFirst()
  }

  @Test(arguments: ["\n", "\r\n", "\r"])
  func eventsArriveOneByOne(lineEnd: String) async throws {
    let events = ["\nid: 1\ndata: one\n\n", "data: two\n\n", "data: cut"].map {
      $0.replacingOccurrences(of: "\n", with: lineEnd)
    }
    let text = events.joined().debugDescription
    try replay(
      entry(
        #""timings":{"wait":100,"receive":3000}"#,
        response: #""content":{"mimeType":"text/event-stream","text":\#(text)}"#))
    let log = DelegateLog()
    log.session(network.configuration).dataTask(with: url("/a")).resume()

    for count in 0...2 {
      await timeline.advance(to: .milliseconds(1099 + 1000 * count))
      #expect(log.calls == ["response 200"] + events.prefix(count).map { "data \($0)" })
    }
    await timeline.advance(to: .milliseconds(3100))
    #expect(log.calls.suffix(2) == ["data data: cut", "complete"])
  }

  @Test func anExportBeganWithItsEarliestRequest() throws {
    #expect(network.recordingDate == nil)
    try replay(
      entry(#""startedDateTime":"2024-03-01T10:00:05Z""#),
      entry(
        #""startedDateTime":"2024-03-01T11:00:00.000+01:00""#,
        response: header("Date", "Mon, 01 Jan 2024 00:00:00 GMT")))
    timeline.setDate(try #require(network.recordingDate))
    #expect(timeline.now.formatted(.iso8601) == "2024-03-01T10:00:00Z")

    try replay(harEntry())
    #expect(network.recordingDate == nil)
  }

  @Test func anOwnRecordingGoesByTheServersClock() throws {
    let started = #""startedDateTime":"2025-01-01T00:00:00Z""#
    try replay(
      entry(started + #","_order":1"#, response: header("Date", "Fri, 01 Mar 2024 10:00:09 GMT")),
      entry(started + #","_order":0"#, response: header("Date", "Fri, 01 Mar 2024 10:00:00 GMT")),
      creator: "Understudy")
    #expect(network.recordingDate?.formatted(.iso8601) == "2024-03-01T10:00:00Z")
  }
}

extension RealTraffic {
  /// Real time is the subject here.
  @Test static func aRecordingKeepsItsDateAndTheTimeOfItsBody() async throws {
    let server = try LoopbackServer { _ in
      let head = LoopbackServer.Step.head("200 OK", ["Content-Type: text/event-stream"])
      return [.raw(head + "data: a\n\n"), .pause(0.2), .raw("data: b\n\n")]
    }
    let (scratch, timeline, before) = (try Scratch(), Timeline(), Date())
    let (network, file) = (MockNetwork(timeline: timeline), try scratch.file("a.har"))
    try await network.record(har: file, hosts: [server.host]) {
      timeline.setDate(try #require(network.recordingDate))
      await network.get(server.base)
    }
    #expect(timeline.now >= before)

    try network.replay(har: file, timings: true)
    #expect(try #require(network.recordingDate) > before - 1)
    let calls = try await timeline.run {
      try await DelegateLog().run(request(server.base), network.configuration)
    }
    #expect(calls == ["response 200", "data data: a\n\n", "data data: b\n\n", "complete"])
    withExtendedLifetime(scratch) {}
  }
}
