import Foundation
import TestSupport
import Testing

@testable import NetworkMocks

extension RealTraffic {
  @Suite struct NamedRecordingTests {
    private func inRun<Value>(_ mode: String, _ body: () async throws -> Value) async rethrows
      -> Value
    {
      try await SharedRecordings.$recorded.withValue(Locked([:])) {
        try await NamedRecording.$mode.withValue(mode, operation: body)
      }
    }

    @Test(arguments: ["all", "missing"])
    func casesThatShareANameAreAllKept(mode: String) async throws {
      let (scratch, server) = (
        try Scratch(), try LoopbackServer { [.reply("200 OK", [], $0.target)] }
      )
      for mode in [mode, ""] {
        try await inRun(mode) {
          for id in 1...3 {
            let network = MockNetwork()
            try await network.useRecording(scratch.file("a").path, hosts: [server.host]) {
              #expect(await network.get(server.base + "/settings").text == "/settings")
              #expect(await network.get(server.base + "/users/\(id)").text == "/users/\(id)")
            }
          }
        }
      }
      #expect(server.requests.count == 6)
    }

    @Test func twoAnswersToOneRequestFailBeforeAnythingIsOverwritten() async throws {
      let (scratch, count) = (try Scratch(), Locked(0))
      let server = try LoopbackServer { _ in
        count.withLock { $0 += 1 }
        return [.reply("200 OK", [], "\(count.value)")]
      }
      let file = try scratch.file("a.har")
      func get() async throws -> String {
        let network = MockNetwork()
        return try await network.useRecording(file.path, hosts: [server.host]) {
          await network.get(server.base + "/a").text
        }
      }
      try await inRun("all") {
        _ = try await get()
        await #expect(
          throws: HARError(
            file,
            "Another test has recorded a different answer to GET \(server.base)/a under this name, "
              + "and that was kept. Give each test and test case a name of its own.")
        ) { try await get() }
      }
      #expect(try await inRun("", get) == "1")
    }

    @Test func theEnvironmentDecidesWhatIsRecorded() async throws {
      let (scratch, count) = (try Scratch(), Locked(0))
      let server = try LoopbackServer { _ in
        count.withLock { $0 += 1 }
        return [.reply("200 OK", [], "\(count.value)")]
      }
      var texts: [String] = []
      for mode in ["missing", "missing", "", "all", ""] {
        let network = MockNetwork()
        texts += try await inRun(mode) {
          try await network.useRecording(scratch.file("a").path, hosts: [server.host]) {
            [await network.get(server.base + "/a").text]
          }
        }
      }
      #expect(texts == ["1", "1", "1", "2", "2"])
      #expect(try FileManager.default.contentsOfDirectory(atPath: scratch.folder.path) == ["a.har"])
    }

    @Test func aReplayRunsAsItsRecordingDid() async throws {
      let (scratch, count) = (try Scratch(), Locked(0))
      let server = try LoopbackServer { _ in
        count.withLock { $0 += 1 }
        return [.reply("200 OK", [], "\(count.value)")]
      }
      for mode in ["all", ""] {
        let network = MockNetwork(timeline: Timeline())
        network.stub("/job").text("stub").times(1)
        var texts: [String] = []
        try await NamedRecording.$mode.withValue(mode) {
          try await network.useRecording(
            scratch.file("a").path, hosts: [server.host], matching: .standard.ignoringQuery("nonce")
          ) {
            for nonce in ["c", "b", "a"] {
              texts.append(await network.get(server.base + "/job?nonce=" + nonce).text)
            }
            #if os(Linux)
              network.session.dataTask(with: request(server.base + "/beacon")).resume()
            #endif
          }
        }
        #expect(texts == ["stub", "1", "2"], "mode \(mode)")
      }
      withExtendedLifetime(scratch) {}
    }

    @Test func aCompressedRequestIsStoredDecodedAndCustomFieldsAreMarked() async throws {
      let (scratch, server) = (try Scratch(), try LoopbackServer { _ in [.reply("200 OK")] })
      let (network, file) = (MockNetwork(), try scratch.file("a.har"))
      var zipped = request(server.base, method: "POST", headers: ["Content-Encoding": "gzip"])
      var binary = request(server.base, method: "POST")
      (zipped.httpBody, binary.httpBody) = (Zipped.gzip, Data([0xFF]))
      try await network.record(har: file, hosts: [server.host]) {
        await network.send(zipped)
        await network.send(binary)
      }
      let text = try String(contentsOf: file, encoding: .utf8)
      #expect(text.contains(#"{\"ok\":true}"#))
      #expect(text.contains(#""_encoding""#) && !text.contains(#""encoding""#))
      #expect(server.requests.first?.body == Zipped.gzip)
      withExtendedLifetime(scratch) {}
    }
  }
}

@Suite struct MissingRecordingTests {
  private func messages(_ name: String, hosts: [String], mode: String) async throws -> [String] {
    try await failures {
      try await NamedRecording.$mode.withValue(mode) {
        try await MockNetwork().useRecording(name, hosts: hosts) { _ = Issue.record("It ran.") }
      }
    }.map(\.message)
  }

  @Test(arguments: [(["a.invalid"], "", ""), ([], "all", "name the real hosts in hosts: and ")])
  func aMissingFileSaysHowToRecordIt(hosts: [String], mode: String, step: String) async throws {
    let expected = """
      There is no recording named "/none/a".

      Looked for:
        /none/a.har

      To record it, \(step)run the test once with this in its environment:
        UNDERSTUDY_RECORD=missing
      """
    #expect(try await messages("/none/a", hosts: hosts, mode: mode) == [expected])
  }

  @Test func anUnknownModeFails() async throws {
    #expect(
      try await messages("shop", hosts: [], mode: "1")
        == [#"UNDERSTUDY_RECORD is "1". Set it to missing or all, or unset it."#])
  }

  @Test func theEntriesAnswerOnlyInsideTheClosure() async throws {
    let logo = "https://shop.example.com/logo.png"
    let found = try await failures {
      let network = MockNetwork()
      let reply = try await network.useRecording("shop") { await network.get(logo) }
      #expect(reply.status == 200)
      await network.get(logo)
    }
    #expect(found.headlines == ["No stub matches GET \(logo)."])
  }
}
