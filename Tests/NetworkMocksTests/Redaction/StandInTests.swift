import Foundation
import NetworkMocks
import TestSupport
import Testing

extension RealTraffic {
  /// Recordings whose secrets have stand-ins, replayed.
  @Suite struct StandInTests {
    private let scratch: Scratch
    private let server: LoopbackServer

    init() throws {
      scratch = try Scratch()
      server = try LoopbackServer { request in
        let body = String(decoding: request.body, as: UTF8.self)
        if request.target == "/login" {
          return [.reply(body.contains("right") ? "200 OK" : "401 Unauthorized")]
        }
        if request.target.hasPrefix("/issue") {
          return [
            .reply(
              "200 OK", [], #"{"access_token":"\#(request.target.suffix(1))\#(UUID().uuidString)"}"#
            )
          ]
        }
        let secret =
          request.headers["authorization"]?.dropFirst(7)
          ?? request.target.split(separator: "=").last
        return [.reply("200 OK", [], "for \(secret?.prefix(1) ?? "")")]
      }
    }

    private func replaying(
      matching: ReplayMatching = .standard, _ app: (MockNetwork) async throws -> Void
    ) async throws -> MockNetwork {
      let (recorder, player, file) = (MockNetwork(), MockNetwork(), try scratch.file("a.har"))
      try await recorder.record(har: file, hosts: [server.host]) { try await app(recorder) }
      try player.replay(har: file, matching: matching)
      return player
    }

    private func issuedTokens(from network: MockNetwork) async throws -> [String] {
      var tokens: [String] = []
      for user in ["a", "b"] {
        let reply = await network.get(server.base + "/issue/" + user)
        tokens += try JSONDecoder().decode([String: String].self, from: reply.data).values
      }
      return tokens
    }

    @Test func aStandInThatIsSentBackGetsItsOwnAnswerInAnyOrder() async throws {
      func answers(_ network: MockNetwork, _ token: String) async -> [String] {
        await [
          network.get(server.base + "/me?t=" + token).text,
          network.send(request(server.base + "/me", headers: ["Authorization": "Bearer " + token]))
            .text,
        ]
      }
      let network = try await replaying { network in
        for token in try await issuedTokens(from: network) { _ = await answers(network, token) }
      }
      let tokens = try await issuedTokens(from: network)
      #expect(tokens == ["REDACTED0001", "REDACTED0002"])
      #expect(await answers(network, tokens[1]) == ["for b", "for b"])
      #expect(await answers(network, tokens[0]) == ["for a", "for a"])
    }

    @Test func aSecretOfTheAppIsPairedAtFirstUseAndStaysPaired() async throws {
      func logIn(_ network: MockNetwork, _ password: String) async -> Int? {
        await network.send(request(server.base + "/login", body: #"{"password":"\#(password)"}"#))
          .status
      }
      let network = try await replaying {
        for password in ["wrong1", "right1"] { _ = await logIn($0, password) }
      }
      var statuses: [Int?] = []
      for password in ["x", "x", "y", "x", "y"] { statuses.append(await logIn(network, password)) }
      #expect(statuses == [401, 401, 200, 401, 200])
    }

    @Test func aSecretOfTheAppInAHeaderIsPairedToo() async throws {
      func answer(_ network: MockNetwork, _ key: String) async -> String {
        await network.send(
          request(server.base + "/me", headers: ["Authorization": "Bearer " + key])
        ).text
      }
      let network = try await replaying { for key in ["a1", "b2"] { _ = await answer($0, key) } }
      var texts: [String] = []
      for key in ["x", "x", "y", "x"] { texts.append(await answer(network, key)) }
      #expect(texts == ["for a", "for a", "for b", "for a"])
    }

    @Test func aThirdSecretInAURLHasNoAnswer() async throws {
      let address = server.base + "/me?api_key="
      let found = try await failures {
        let network = try await replaying {
          for key in ["a1", "b2"] { await $0.get(address + key) }
        }
        var texts: [String] = []
        for key in ["x", "y", "x", "z"] { texts.append(await network.get(address + key).text) }
        #expect(texts == ["for a", "for b", "for a", ""])
      }
      #expect(found.headlines == ["No stub matches GET \(address)***."])
      #expect(found.first?.message.contains("another secret than the earlier requests") == true)
    }

    @Test func recordingAgainWritesTheSameStandIns() async throws {
      var texts: [String] = []
      for _ in 1...2 {
        _ = try await replaying { network in
          for token in try await issuedTokens(from: network) {
            await network.get(server.base + "/me?t=" + token)
          }
        }
        let text = try String(contentsOf: scratch.file("a.har"), encoding: .utf8)
        texts.append(
          text.replacingOccurrences(
            of: #""(time|wait|startedDateTime)" : .*"#, with: "", options: .regularExpression))
      }
      #expect(texts[0] == texts[1])
    }
  }
}
