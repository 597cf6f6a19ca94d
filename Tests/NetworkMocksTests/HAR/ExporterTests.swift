import Foundation
import NetworkMocks
import TestSupport
import Testing

/// The ways in which exporters store what HAR leaves open.
@Suite struct ExporterTests {
  static let missing =
    "text: The response had a body, but the file does not. Export it with its content, or add a stub."

  // Swift 6.0 crashes on an interpolation in the arguments of `@Test`.
  static let storedBodies: [(String, String)] = [
    ("identity", #""_file":"1a.json","size":11"#), ("gzip", #""_file":"1a.json""#),
    ("identity", #""_isBinary":true,"text":"7b226f6b223a747275657d""#),
    ("gzip", #""encoding":"base64","text":"\#(Zipped.gzip.base64EncodedString())""#),
    ("deflate", #""encoding":"base64","text":"\#(Zipped.deflate.base64EncodedString())""#),
    ("gzip", #""encoding":"base64","text":"[\"\#(Zipped.gzip.base64EncodedString())\"]""#),
    (
      "gzip", #""text":"[\"1f8b0800000000000203\",\"ab56cacf56b22a292a4dad0500905fd4a70b000000\"]""#
    ),
    ("br", #""mimeType":"application/json","encoding":"base64","text":"eyJvayI6dHJ1ZX0=""#),
    (
      "identity", #""mimeType":"text/json","size":16,"encoding":"base64","text":"eyJvayI6dHJ1ZX0=""#
    ),
  ]

  @Test(arguments: storedBodies)
  func aBodyArrivesDecoded(_ coding: String, _ stored: String) async throws {
    let response = header("Content-Encoding", coding) + #","content":{\#(stored)}"#
    let network = try replaying(harEntry(response: response), beside: ["1a.json": Zipped.text])
    #expect(await network.get("/a").text == Zipped.text)
  }

  static let lostBodies: [(response: String, problem: String)] = [
    (#""content":{"size":11}"#, missing), (header("Content-Length", "11"), missing),
    (#""content":{"comment":"Response bodies are not included."}"#, missing),
    (
      header("Content-Encoding", "br")
        + #","content":{"mimeType":"text/html","encoding":"base64","text":"CwGAYWJjAw=="}"#,
      #"text: It is compressed with "br", and only gzip and deflate can be decoded."#
    ),
    (
      #""headers":[{"name":"Content-Encoding","value":"br"},{"name":"Content-Length","value":"3"}],"#
        + #""content":{"size":9,"encoding":"base64","text":"YWJj"}"#,
      #"text: It is compressed with "br", and only gzip and deflate can be decoded."#
    ),
    (#""content":{"encoding":"base64","text":"<a>b</a>"}"#, "text: It is not valid base64."),
    (
      #""content":{"encoding":"base64","mimeType":"application/json","size":4,"text":"true"}"#,
      "text: It is not valid base64."
    ),
    (
      #""content":{"encoding":"base64","mimeType":"text/plain","size":2,"text":"OK"}"#,
      "text: It is not valid base64."
    ),
    (#""content":{"_isBinary":true,"text":"7b2"}"#, "text: It is not valid hex."),
    (
      #""content":{"encoding":"rot13","text":"a"}"#,
      #"encoding: "rot13" is not an encoding that HAR knows. Only "base64" is."#
    ),
    (
      #""content":{"_file":"gone"}"#,
      #"_file: "gone": There is no such file. Keep it beside the HAR file."#
    ),
    (#""content":{"_file":"../a"}"#, #"_file: "../a": It leads out of the HAR file's folder."#),
    (
      header("Content-Encoding", "br") + #","content":{"_isBinary":true,"text":"[\"0b\"]"}"#,
      #"text: It is compressed with "br", and only gzip and deflate can be decoded."#
    ),
    (
      header("Content-Encoding", "gzip") + #","content":{"encoding":"base64","text":"H4sIAAAA"}"#,
      "text: It is not valid gzip, or is cut off."
    ),
  ]

  @Test(arguments: lostBodies)
  func aLostBodyFailsOnlyItsOwnRequest(_ response: String, _ problem: String) async throws {
    var file = ""
    let found = try await failures {
      let network = try replaying(
        harEntry("/good", response: content("good")), harEntry(response: response))
      #expect(await network.get("/good").text == "good")
      await network.get("/a")
      file = try #require(await network.get("/a").error as? HARError).file.path
    }
    #expect(
      found.map(\.message) == [
        "GET https://example.com/a cannot be replayed.\n\n\(file), entry 2, response.content.\(problem)"
      ])
  }

  @Test func aLinkMayNotLeadOutOfTheFolder() async throws {
    let (inside, outside) = (try Scratch(), try Scratch())
    try FileManager.default.createSymbolicLink(
      at: inside.file("link"), withDestinationURL: outside.file("a", Data("private".utf8)))
    let text = harText([harEntry(response: #""content":{"_file":"link"}"#)])
    var reply = Reply()
    _ = try await failures {
      let network = MockNetwork()
      try network.replay(har: inside.file("test.har", Data(text.utf8)))
      reply = await network.get("/a")
    }
    #expect(
      (reply.error as? HARError)?.problem == #""link": It leads out of the HAR file's folder."#)
    withExtendedLifetime((inside, outside)) {}
  }

  @Test func aBodyThatFirefoxCutOffFails() async throws {
    let text = String(repeating: "a", count: 1 << 20)
    let found = try await failures {
      let network = try replaying(
        harEntry("/whole", response: #""content":{"size":1048576,"text":"\#(text)"}"#),
        harEntry(response: #""content":{"size":2000000,"text":"\#(text)"}"#))
      #expect(await network.get("/whole").data.count == 1 << 20)
      await network.get("/a")
    }
    #expect(found.map { $0.message.contains("text: It was cut off at 1 MiB.") } == [true])
  }

  @Test func anEmptySideFileIsNoBodyOfElevenBytes() async throws {
    let entry = harEntry(response: #""content":{"_file":"1a","size":11}"#)
    let found = try await failures { try await replaying(entry, beside: ["1a": ""]).get("/a") }
    #expect(found.map { $0.message.hasSuffix(Self.missing) } == [true])
  }

  @Test(arguments: [
    (#""net::ERR_INCOMPLETE_CHUNKED_ENCODING""#, URLError.Code?.some(.networkConnectionLost)),
    (#""net::ERR_INTERNET_DISCONNECTED""#, .networkConnectionLost),
    (#""NS_ERROR_NET_PARTIAL_TRANSFER""#, .networkConnectionLost),
    (#""net::ERR_ABORTED""#, nil), (#""net::ERR_HTTP_RESPONSE_CODE_FAILURE""#, nil), ("null", nil),
    (#""""#, nil),
  ])
  func anErrorAfterTheHeadersIsReplayed(_ error: String, _ code: URLError.Code?) async throws {
    let network = try replaying(harEntry(response: content("a") + #","_error":"# + error))
    #expect(await network.get("/a").code == code)
  }

  @Test(arguments: ["", "/"], ["", "/"])
  func theSlashAfterTheHostMayBeMissing(recorded: String, sent: String) async throws {
    let network = try replaying(harEntry("https://example.com" + recorded, response: content("a")))
    #expect(await network.get("https://example.com" + sent).text == "a")
  }

  @Test func aRangeThatIsComparedRepeatsWhateverTheStatus() async throws {
    let range = header("Range", "bytes=0-1")
    let network = try replaying(
      harEntry(request: range, status: "503"), harEntry(request: range, status: "206"),
      matching: .standard.comparingHeaders("Range"))
    let sent = request("/a", headers: ["Range": "bytes=0-1"])
    #expect(await [network.send(sent).status, network.send(sent).status] == [503, 206])
  }

  @Test func anEntryThatIsSkippedNeedsNoMethod() async throws {
    let network = try replaying(harEntry("data:,a", method: ""), harEntry())
    #expect(await network.get("/a").status == 200)
  }

  @Test func whatSafariDidNotSeeLoadIsSkipped() async throws {
    let network = try replaying(harEntry(method: "", status: "0"), harEntry())
    #expect(await network.get("/a").status == 200)
  }

  @Test(arguments: [
    (#"[\"789cab56cacf56b22a\",\"292a4dad050016e30411\"]"#, Zipped.text),
    (#"[\"ready\"]"#, #"["ready"]"#),
  ])
  func theOldestPollyHasUnmarkedListsOfAnyCoding(_ stored: String, _ body: String) async throws {
    let entry = harEntry(response: header("Content-Encoding", "deflate") + "," + content(stored))
    let file = #"{"log":{"creator":{"name":"Polly.JS"},"entries":[\#(entry)]}}"#
    #expect(try await replaying(Data(file.utf8)).get("/a").text == body)
  }

  @Test func aCacheHitWithNoBodyAnywhereFails() async throws {
    let found = try await failures { try await replaying(harEntry(status: "304")).get("/a") }
    #expect(found.map { $0.message.hasSuffix(Self.missing) } == [true])
  }

  @Test(arguments: [
    #""_content":{"encoding":"base64","text":"BODY"}"#, #""postData":{"text":"BODY"}"#,
    #""postData":{"_encoding":"base64","text":"BODY"}"#,
  ])
  func binaryRequestBodiesTellEntriesApart(_ field: String) async throws {
    func entry(_ body: String, _ answer: String) -> String {
      let stored = field.replacingOccurrences(of: "BODY", with: body)
      return harEntry(method: "POST", request: stored, response: content(answer))
    }
    let network = try replaying(entry("/gE=", "one"), entry("/wE=", "two"))
    var sent = request("/a", method: "POST")
    sent.httpBody = Data([0xFF, 0x01])
    #expect(await network.send(sent).text == "two")
  }

  @Test func whatWasNotRedactedUnderASecretsNameTellsEntriesApart() async throws {
    func login(_ user: String, _ password: String) -> String {
      #"{"credentials":{"user":"\#(user)","password":"\#(password)"}}"#
    }
    let network = try replaying(
      harEntry(method: "POST", request: posting(login("ada", "REDACTED"))),
      harEntry(method: "POST", request: posting(login("bob", "REDACTED")), status: "403"))
    #expect(await network.send(request("/a", body: login("bob", "b"))).status == 403)
    #expect(await network.send(request("/a", body: login("ada", "a"))).status == 200)
  }

  @Test(arguments: [
    (#"{"max_tokens":10}"#, #"{"max_tokens":500}"#), (#"{"password":""}"#, #"{"password":"a"}"#),
  ])
  func whatIsNoSecretTellsEntriesApart(_ first: String, _ second: String) async throws {
    let network = try replaying(
      harEntry(method: "POST", request: posting(first), status: "400"),
      harEntry(method: "POST", request: posting(second)))
    #expect(await network.send(request("/a", body: second)).status == 200)
  }

  @Test func aListOfValuesIsRepeatedHeaders() async throws {
    let network = try replaying(
      harEntry(response: #""headers":[{"name":"set-cookie","value":["a=1","b=2"]}]"#))
    await network.get("/a")
    #expect(network.cookieStorage?.cookies?.map(\.name).sorted() == ["a", "b"])
  }

  @Test(arguments: [
    ("", URLError.Code.networkConnectionLost), (#","response":null"#, .networkConnectionLost),
    (#","_error":{"code":"ECONNREFUSED"}"#, .cannotConnectToHost),
    (
      #","response":{"status":-1,"_failureText":"net::ERR_INTERNET_DISCONNECTED"}"#,
      .notConnectedToInternet
    ),
  ])
  func anEntryWithNoAnswerIsAURLError(_ rest: String, _ code: URLError.Code) async throws {
    let entry = #"{"request":{"method":"GET","url":"https://example.com/a"}\#(rest)}"#
    #expect(try await replaying(entry).get("/a").code == code)
  }

  @Test func repeatsReplayInTheOrderSent() async throws {
    func entry(_ time: String, _ text: String) -> String {
      #"{"startedDateTime":"2025-01-01T\#(time)","# + harEntry(response: content(text)).dropFirst()
    }
    let network = try replaying(
      entry("10:00:00.500Z", "3"), entry("11:00:00+01:00", "1"), entry("10:00:00Z", "2"))
    var texts: [String] = []
    for _ in 1...3 { texts.append(await network.get("/a").text) }
    #expect(texts == ["1", "2", "3"])
  }

  @Test func anOddHeaderRefusesNoExport() async throws {
    let headers = [
      #"{"name":"Vary","value":"Origin\nAccept"}"#, #"{"name":"a b","value":"c"}"#,
      #"{"name":"X","value":true}"#,
      #"{"name":"id=1;Expires=Wed, 30 Sep 2115 12","value":"00:00 GMT"}"#,
    ]
    let network = try replaying(
      harEntry(response: #""headers":[\#(headers.joined(separator: ","))]"#))
    #expect(await network.get("/a").header("Vary") == "Origin, Accept")
    #expect(network.cookieStorage?.cookies?.map(\.name) == ["id"])
  }
}
