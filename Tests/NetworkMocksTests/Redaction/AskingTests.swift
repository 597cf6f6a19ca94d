import Foundation
import TestSupport
import Testing

@testable import NetworkMocks

extension RealTraffic {
  /// Recordings with values that only the test's author can judge. Every credential is made up.
  @Suite struct AskingTests {
    private static let link = "Zq8fK2mVx7Lp4TnR9bWc3HdY"
    private let scratch: Scratch
    private let server: LoopbackServer

    init() throws {
      scratch = try Scratch()
      server = try LoopbackServer { request in
        let body =
          request.target.hasPrefix("/wifi")
          ? #"{"psk":"BlueOtter-4471","items":[{"key":"-Nq3xT7bKp2LmZ9aVc4R"},{"key":"-Nq4yU8cLq3MnA0bWd5S"}]}"#
          : #"{"pin":"493817"}"#
        return [.reply("200 OK", [], body)]
      }
    }

    private func record(to file: URL, _ redaction: Redaction) async throws {
      let network = MockNetwork()
      try await network.record(har: file, hosts: [server.host], redaction: redaction) {
        await network.get(server.base + "/wifi/share/\(Self.link)?page=1")
      }
    }

    @Test func oneErrorAsksAboutEveryNameAndTheOldFileStays() async throws {
      let file = try scratch.file("a.har", Data("old".utf8))
      var problem: String?
      do { try await record(to: file, .standard) } catch let error as HARError {
        problem = error.problem
      }
      let place = "\(server.base)/wifi/share/***"
      #expect(
        problem == """
          It was not written, because the values under 3 names could be secrets.

            1. "key": 20 random characters, in the body of the response from \(place), and 1 other value
            2. "psk": 14 characters, in the body of the response from \(place)
            3. "share/*": 24 random characters, in the URL of the request to \(place)

          Say which they are, beside any names that the test already gives, and record again.
          If they are secrets:
            redaction: .standard.adding("key", "psk", "share/*")
          If they are data:
            redaction: .standard.keeping("key", "psk", "share/*")

          For some of each, chain the two: .standard.adding(…).keeping(…)
          """)
      #expect(try Data(contentsOf: file) == Data("old".utf8))
    }

    @Test func onceAnsweredItIsWrittenAndReplaysWithNoQuestion() async throws {
      let (file, player) = (try scratch.file("a.har"), MockNetwork())
      try await record(to: file, .standard.adding("psk", "share/*").keeping("key"))
      #expect(try !String(contentsOf: file, encoding: .utf8).contains(Self.link))

      try player.replay(har: file)
      #expect(
        await player.get(server.base + "/wifi/share/another?page=1").text
          == #"{"psk":"REDACTED0002","items":[{"key":"-Nq3xT7bKp2LmZ9aVc4R"},{"key":"-Nq4yU8cLq3MnA0bWd5S"}]}"#
      )
    }

    @Test func testsThatShareAFileKeepEachOthersAnswers() async throws {
      let file = try scratch.file("shared.har")
      for (path, redaction) in [
        ("/card", Redaction.standard.adding("pin")),
        ("/wifi", .standard.keeping("psk", "key", "pin")),
      ] {
        let network = MockNetwork()
        try await NamedRecording.$mode.withValue("all") {
          _ = try await network.useRecording(file.path, hosts: [server.host], redaction: redaction)
          {
            await network.get(server.base + path)
          }
        }
      }
      let text = try String(contentsOf: file, encoding: .utf8)
      #expect(!text.contains("493817") && text.contains("BlueOtter-4471"))
    }
  }
}
