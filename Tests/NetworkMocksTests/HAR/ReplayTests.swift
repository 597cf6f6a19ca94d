import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct ReplayTests {
  let cart = "https://shop.example.com/cart?currency=EUR"

  @Test func headersDescribeTheBodyThatIsDelivered() async throws {
    let network = MockNetwork()
    try network.replay(har: shopHAR)

    let reply = await network.get(cart)
    let logo = await network.get("https://shop.example.com/logo.png")

    #expect(reply.text == #"{"items":["café"]}"#)
    #expect(
      reply.response?.allHeaderFields.map { "\($0): \($1)".lowercased() }.sorted() == [
        "content-length: 19", "content-type: application/json", "vary: accept, origin",
      ])
    #expect(logo.data == Data([0x89, 0x50, 0x4E, 0x47]) && logo.response?.mimeType == "image/png")
  }

  @Test func recordedTimingsPlayInVirtualTime() async throws {
    let timeline = Timeline()
    let network = MockNetwork(timeline: timeline)
    try network.replay(har: shopHAR, timings: true)

    #expect(
      try await timeline.run { await network.get(cart) }.response?.expectedContentLength == 19)
    _ = try await timeline.run { await network.get("https://shop.example.com/logo.png") }

    #expect(
      timeline.transcript.entries.map { $0.time / .microseconds(1) } == [
        0, 200_000, 250_000, 250_000, 262_500,
      ])
  }

  @Test func anotherQueryIsUnmatchedAndLaterStubsWin() async throws {
    let line = #line + 3
    let found = try await failures {
      let network = MockNetwork()
      try network.replay(har: shopHAR)
      network.stub("/logo.png").text("stub")
      #expect(await network.get("https://shop.example.com/logo.png").text == "stub")
      await network.get(cart + "&page=2")
      network.expectAllStubsUsed()
    }
    #expect(
      found.map { $0.message.split(separator: "\n")[1...2] } == [
        [
          "Nearest of 3 stubs: GET \(cart) (shop.har, ReplayTests.swift:\(line))",
          #"  The query item "page" is not expected."#,
        ]
      ])
  }

  @Test func repeatsReplayInOrderAndTheLastStays() async throws {
    let network = try replaying(
      harEntry("/a?x=1&y=2", response: content("1")), harEntry("/b"),
      harEntry("/a?y=2&x=1", response: content("2")), harEntry("/a?x=1&y=2", response: content("3"))
    )
    var texts: [String] = []
    for _ in 1...4 { texts.append(await network.get("/a?x=1&y=2").text) }
    #expect(texts == ["1", "2", "3", "3"])
  }

  @Test func anEntryWithTheSameBodyGoesFirst() async throws {
    let form = #""postData":{"params":[{"name":"a","value":"1"},{"name":"b","value":2}]}"#
    let network = try replaying(
      harEntry(method: "POST", request: posting(#"{"t":1}"#), response: content("first")),
      harEntry(
        method: "POST", request: posting(#"{"a":1,"token":"REDACTED"}"#), response: content("json")),
      harEntry(method: "POST", request: form, response: content("form")),
      harEntry(method: "POST", request: posting(#"{"t":2}"#), response: content("last")))
    var texts: [String] = []
    for body in ["b=2&a=1", #"{"token":"abc", "a":1}"#, #"{"t":8}"#, #"{"t":9}"#, "b=2&a=1"] {
      texts.append(await network.send(request("/a", body: body)).text)
    }
    #expect(texts == ["form", "json", "first", "last", "form"])
  }

  @Test func multipartBodiesAreComparedWithoutTheirBoundary() async throws {
    func form(_ boundary: String, _ value: String) -> (type: String, body: String) {
      (
        "multipart/form-data; boundary=\(boundary)",
        "--\(boundary)\r\nContent-Disposition: form-data; name=a\r\n\r\n\(value)\r\n--\(boundary)--"
      )
    }
    func entry(_ value: String) -> String {
      let (type, body) = form("old", value)
      let postData = #""postData":{"mimeType":"\#(type)","text":\#(body.debugDescription)}"#
      return harEntry(method: "POST", request: postData, response: content(value))
    }
    let (network, sent) = (try replaying(entry("1"), entry("2")), form("new", "2"))
    #expect(
      await network.send(request("/a", headers: ["Content-Type": sent.type], body: sent.body)).text
        == "2")
  }

  @Test func aGraphQLOperationGetsOnlyItsOwnEntries() async throws {
    let found = try await failures {
      let network = try replaying(
        harEntry(
          method: "POST", request: posting(#"{"query":"query A {a}"}"#), response: content("a")),
        harEntry(
          method: "POST", request: posting(#"{"operationName":"B"}"#), response: content("b")))
      #expect(
        await network.send(request("/a", body: #"{"query":"query B {changed}"}"#)).text == "b")
      await network.send(request("/a", body: #"{"operationName":"C"}"#))
    }
    #expect(found.count == 1)
  }

  @Test func aCacheHitIsA304OnlyForARequestWithAValidator() async throws {
    let network = try replaying(
      harEntry("/hit", status: "304", response: content("page")),
      harEntry("/checked", response: content("earlier")), harEntry("/checked", status: "304"))
    let plain = await network.get("/hit")
    #expect(plain.status == 200 && plain.text == "page")
    for name in ["If-None-Match", "If-Modified-Since"] {
      let revalidated = await network.send(request("/hit", headers: [name: "1"]))
      #expect(revalidated.status == 304 && revalidated.data.isEmpty)
    }
    await network.get("/checked")
    #expect(await network.get("/checked").text == "earlier")
  }

  @Test(arguments: [
    ("net::ERR_INTERNET_DISCONNECTED", URLError.Code.notConnectedToInternet),
    ("net::ERR_CONNECTION_TIMED_OUT", .timedOut), ("NS_ERROR_UNKNOWN_HOST", .cannotFindHost),
    ("net::ERR_CERT_DATE_INVALID", .serverCertificateUntrusted), ("", .networkConnectionLost),
  ])
  func aFailedEntryIsAURLError(_ error: String, _ code: URLError.Code) async throws {
    let network = try replaying(harEntry(status: "0", response: #""_error":"\#(error)""#))
    #expect(await network.get("/a").code == code)
  }

  @Test func redirectsAndJoinedCookiesReplay() async throws {
    let cookies = #""headers":[{"name":"set-cookie","value":"a=1\nb=2"}],"redirectURL":"/b""#
    let network = try replaying(
      harEntry(status: #""302""#, response: cookies), harEntry("/b", response: content("b")))
    #expect(await network.get("/a").text == "b")
    #expect(network.requests.last?.value(forHTTPHeaderField: "Cookie") == "a=1; b=2")
  }

  @Test func bodiesAreDecodedAsTheyWereStored() async throws {
    let latin = #""headers":[{"name":"Content-Type","value":"text/plain; charset=ISO-8859-1"}],"#
    let network = try replaying(
      harEntry("/latin", response: latin + content("é")),
      harEntry("/escapes", response: content(#"\ud83d\ude00\ud800\/\b\f\t\r"#)),
      harEntry("/base64", response: #""content":{"encoding":"BASE64","text":"+/8A/w=="}"#),
      harEntry(
        " https://example.com/none ", response: #""content":{"text":null,"mimeType":"x-unknown"}"#))
    #expect(await network.get("/latin").data == Data([0xE9]))
    #expect(await network.get("/escapes").text == "😀\u{FFFD}/\u{8}\u{C}\t\r")
    #expect(await network.get("/base64").data == Data([0xFB, 0xFF, 0x00, 0xFF]))
    #expect(await network.get("/none").header("Content-Type") == nil)
  }

  @Test func entriesThatASessionCannotSendAreSkipped() async throws {
    let stack =
      String(repeating: #"{"parent":"#, count: 400) + "[1,true,{}]"
      + String(repeating: "}", count: 400)
    let network = try replaying(
      harEntry("data:image/png;base64,AA"), harEntry("wss://example.com/a", status: "101"),
      harEntry("example.com:443", method: "CONNECT"), harEntry(request: #""_initiator":\#(stack)"#),
      harEntry(status: "101"))
    #expect(await network.get("/a").status == 200)
    #expect(await network.get("/a").status == 200)
  }

  @Test(arguments: [
    String.Encoding.utf8, .utf16, .utf16LittleEndian, .utf16BigEndian,
  ])
  func aFileReadsTheSameHoweverItWasSaved(_ encoding: String.Encoding) async throws {
    let text = try String(contentsOf: shopHAR, encoding: .utf8).replacingOccurrences(
      of: "\n", with: "\r\n")
    let data = try #require(((encoding == .utf8 ? "\u{FEFF}" : "") + text).saved(as: encoding))
    #expect(try await replaying(data).get(cart).text == #"{"items":["café"]}"#)
  }

  @Test func aFileInALegacyEncodingIsRefused() throws {
    let text = try String(contentsOf: shopHAR, encoding: .utf8)
    let data = try #require(text.saved(as: .windowsCP1252))
    #expect {
      try replaying(data)
    } throws: {
      ($0 as? HARError)?.problem
        == "It is not UTF-8, as a HAR file must be. Save it again with the encoding UTF-8, or "
        + "convert it: iconv -f <its encoding> -t UTF-8."
    }
  }
}
