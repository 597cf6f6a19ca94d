import Foundation
import NetworkMocks
import TestSupport
import Testing

extension RealTraffic {
  @Suite struct RecordingTests {
    let scratch: Scratch
    let file: URL
    let server: LoopbackServer
    static let token = "tok/0123456789abcdef"

    init() throws {
      scratch = try Scratch()
      file = try scratch.file("new/test.har")
      let count = Locked(0)
      server = try LoopbackServer { request in
        switch request.target.prefix(while: { $0 != "?" }) {
        case "/login":
          let cookies = [
            "Set-Cookie: sid=cookie1; Expires=Fri, 01 Jan 2100 00:00:00 GMT",
            "Set-Cookie: b=cookie2",
          ]
          return [.reply("200 OK", cookies, #"{"access_token":"\#(Self.token)","expires":60}"#)]
        case "/me":
          return [.reply("200 OK", [], "You sent \(request.headers["authorization"] ?? "")")]
        case "/count":
          count.withLock { $0 += 1 }
          return [.reply("200 OK", [], "\(count.value)")]
        case "/old": return [.reply("302 Found", ["Location: /binary"], "moved")]
        case "/binary": return [.reply("200 OK", [], bytes: Data([0, 0xFF, 0x80]))]
        case "/locked": return [.reply("401 No", [#"WWW-Authenticate: Basic realm="Lab""#], "who?")]
        case "/silent": return [.awaitClose]
        default: return []
        }
      }
    }

    private func text() throws -> String { try String(contentsOf: file, encoding: .utf8) }

    private func replayed() throws -> MockNetwork {
      let network = MockNetwork()
      try network.replay(har: file)
      return network
    }

    @Test func whatWasRecordedReplaysWithoutTheServer() async throws {
      func visit(_ network: MockNetwork) async -> [String] {
        var seen: [String] = []
        for path in ["/old", "/count", "/locked", "/count"] {
          let reply = await network.get(server.base + path)
          seen.append("\(reply.status ?? 0) \(Array(reply.data))")
        }
        return seen
      }
      let network = MockNetwork()
      let live = try await network.record(har: file, hosts: [server.host]) { await visit(network) }

      #expect(live == ["200 [0, 255, 128]", "200 [49]", "401 [119, 104, 111, 63]", "200 [50]"])
      #expect(try await visit(replayed()) == live)
      #expect(server.requests.count == 5)
      let urls = try text().split(separator: "\"").filter { $0.hasPrefix(server.base) }
      #expect(
        urls.map { $0.dropFirst(server.base.count) } == [
          "/binary", "/count", "/count", "/locked", "/old",
        ])
    }

    @Test func credentialsAreRedactedAndTheRecordingStillReplays() async throws {
      struct Grant: Decodable {
        let accessToken: String
        let expires: Int
      }
      func signIn(_ network: MockNetwork) async throws -> String {
        let login = await network.send(
          request(server.base + "/login?api_key=key1&v=2", body: "user=ada&password=hunter2"))
        let decoder = JSONDecoder()
        decoder.keyDecodingStrategy = .convertFromSnakeCase
        let grant = try decoder.decode(Grant.self, from: login.data)
        return await network.send(
          request(server.base + "/me", headers: ["Authorization": "Bearer \(grant.accessToken)"])
        ).text
      }
      let network = MockNetwork()
      let live = try await network.record(har: file, hosts: [server.base]) {
        try await signIn(network)
      }

      #expect(live == "You sent Bearer \(Self.token)")
      let text = try text()
      for secret in ["0123456789", "key1", "hunter2", "cookie1", "cookie2"] {
        #expect(!text.contains(secret))
      }
      #expect(text.contains("sid=REDACTED0003; Expires=Fri, 01 Jan 2100 00:00:00 GMT\""))
      let replay = try replayed()
      #expect(try await signIn(replay) == "You sent Bearer REDACTED0005")
      #expect(replay.cookieStorage?.cookies?.count == 2)
    }

    @Test func onlyNamedHostsAreReachedAndOnlyWhileRecording() async throws {
      let other = try LoopbackServer { _ in [.reply("200 OK")] }
      let bouncer = try LoopbackServer { [base = other.base] _ in
        [.reply("302 Found", ["Location: \(base)/a"])]
      }
      let found = try await failures {
        let network = MockNetwork()
        network.stub("/stubbed")
        try await network.record(har: file, hosts: [bouncer.host]) {
          await network.get(bouncer.base + "/stubbed")
          await network.get(bouncer.base + "/away")
        }
        await network.get(bouncer.base + "/after")
      }
      #expect(
        found.map { $0.message.split(separator: "\n")[0] } == [
          "No stub matches GET \(other.base)/a.", "No stub matches GET \(bouncer.base)/after.",
        ])
      #expect(other.requests.isEmpty && bouncer.requests.map(\.target) == ["/away"])
    }

    @Test func aFailedRecordingLeavesTheOldFileWhole() async throws {
      let old = try scratch.file("old.har", Data("old".utf8))
      let network = MockNetwork(
        timeline: Timeline(limits: .init(stuck: .milliseconds(1), busy: .milliseconds(1))))
      func problem(_ body: () async throws -> Void) async -> String? {
        do {
          try await network.record(har: old, hosts: [server.host], body)
          return nil
        } catch {
          return (error as? HARError)?.problem ?? "\(error)"
        }
      }
      let thrown = await problem {
        await network.get(server.base + "/count")
        throw CancellationError()
      }
      #expect(thrown == "CancellationError()")
      #expect(await problem {} == "Nothing was recorded, because no request went to a named host.")
      #expect(
        await problem { await network.get(server.base + "/hangup") }?.hasPrefix(
          "It was not written, because GET \(server.base)/hangup failed: URLError") == true)
      var pending: Pending?
      let unfinished = await problem {
        pending = network.start(request(server.base + "/silent"))
        try await network.nextRequest(.get, "/silent", within: .seconds(60))
      }
      pending?.task.cancel()
      #expect(unfinished == "It was not written, because GET \(server.base)/silent never finished.")
      #expect(try Data(contentsOf: old) == Data("old".utf8))
    }

    @Test func aBodyIsDecodedOnlyOnce() async throws {
      let zippedTwice = try #require(
        Data(base64Encoded: "H4sIAAAAAAACA5Pv5mAAASbm1WGnzodt0tLU8l3LyjAh/spybqAwACA7gdsfAAAA"))
      let server = try LoopbackServer { _ in
        [.reply("200 OK", ["Content-Encoding: gzip"], bytes: zippedTwice)]
      }
      let network = MockNetwork()
      let live = try await network.record(har: file, hosts: [server.host]) {
        await network.get(server.base).data
      }
      #expect(live == Zipped.gzip)
      #expect(try await replayed().get(server.base).data == Zipped.gzip)
    }

    @Test func aCancelledRequestIsLeftOut() async throws {
      let network = MockNetwork()
      try await network.record(har: file, hosts: [server.host]) {
        let pending = network.start(request(server.base + "/silent"))
        try await network.nextRequest()
        pending.task.cancel()
        await network.get(server.base + "/count")
      }
      #expect(try !text().contains("/silent"))
    }

    @Test func aFileThatCannotBeWrittenIsAnError() async throws {
      let (network, blocked) = (
        MockNetwork(), try scratch.file("plain", Data()).appendingPathComponent("a.har")
      )
      for target in [blocked, url("app://a")] {
        await #expect(throws: HARError.self) {
          try await network.record(har: target, hosts: [server.host]) {
            await network.get(server.base + "/count")
          }
        }
      }
    }

    @Test func timeStandsStillForARealRequest() async throws {
      let timeline = Timeline()
      let network = MockNetwork(timeline: timeline)
      network.passThrough(hosts: [server.host])
      timeline.schedule(after: .seconds(1)) {}
      let reply = try await timeline.run {
        await network.send(request(server.base + "/count", timeout: .infinity))
      }
      #expect(reply.text == "1" && timeline.elapsed == .zero)
    }

    @Test(arguments: ["*", "", "*.*", "a.com/path"])
    func aHostMustBeNamed(_ host: String) async {
      let message =
        #""\#(host)" does not name a host. Write it like "api.example.com", "*.example.com" or "localhost:8080"."#
      expectFailure(message) { $0.passThrough(hosts: [host]) }
      await #expect(throws: HARError.self) {
        try await MockNetwork().record(har: file, hosts: [host]) {}
      }
    }
  }
}
