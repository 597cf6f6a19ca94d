import Foundation
import NetworkMocks
import TestSupport
import Testing

/// What happens to a request and its response on their way.
@Suite struct TransferTests {
  let timeline = Timeline()
  let network: MockNetwork

  init() {
    network = MockNetwork(timeline: timeline)
  }

  private func compressed(_ body: Data, as coding: String) -> URLRequest {
    var sent = request("/a", method: "POST", headers: ["Content-Encoding": coding])
    sent.httpBody = body
    return sent
  }

  @Test func anUploadTakesItsTimeAndReportsProgress() async throws {
    network.simulate(.threeG)
    network.stub("/a")
    let log = DelegateLog()
    var upload = request("/a", method: "PUT", timeout: 0.25)
    upload.httpBody = Data(count: 35_000)

    let calls = try await timeline.run { [upload] in
      try await log.run(upload, network.configuration)
    }

    #expect(timeline.elapsed == .milliseconds(550))
    #expect(calls.suffix(2) == ["response 200", "complete"])
    #expect(timeline.transcript.entries[1].text == "PUT https://example.com/a uploaded 35000 bytes")
    #if canImport(FoundationNetworking)
      #expect(calls.dropLast(2) == ["sent 10000", "sent 20000", "sent 30000", "sent 35000"])
    #endif
  }

  @Test(arguments: [(URLError.Code.networkConnectionLost, 350), (.cannotFindHost, 0)])
  func anUploadIsSentBeforeItFailsUnlessItCannotConnect(_ code: URLError.Code, _ time: Int)
    async throws
  {
    network.simulate(.threeG)
    network.stub("/a").fail(URLError(code))
    let upload = request("/a", body: String(repeating: "a", count: 35_000))
    #expect(try await timeline.run { await network.send(upload).code } == code)
    #expect(timeline.elapsed == .milliseconds(200 + time))
  }

  @Test func plainJSONUnderAClientsOwnLabelIsRead() throws {
    let sent = compressed(Data("[1]".utf8), as: "amz-1.0")
    #expect(try sent.decodeBody(as: [Int].self) == [1])
  }

  @Test func jsonKeepsADecimalNumberAndHalfACharacter() async {
    network.stub("/a").json(["price": NSDecimalNumber(string: "19.99")])
    network.stub("/b").json(text: #"["\ud83d"]"#)
    #expect(await network.get("/a").text == #"{"price":19.99}"#)
    #expect(await network.get("/b").text == #"["\ud83d"]"#)
    network.expectRequest(.get, "/c", count: -1...1)
  }

  @Test func aRequestWithHalfACharacterIsStillJSON() async {
    network.stub(.post, "/a")
    await network.send(request("/a", body: #"{"a":1,"s":"\ud83d"}"#))
    network.expectRequest(.post, "/a", matching: .json(["a": 1]))
  }

  @Test func aRequestCanWaitForConnectivity() async throws {
    network.waitsForConnectivity = true
    network.goOffline()
    let pending = network.start(request("/a"))
    try await network.nextRequest()
    await timeline.advance(by: .seconds(600))
    network.goOffline()
    network.stub("/a").text("ok")
    #expect(pending.current == nil)

    network.goOnline()

    #expect(try await pending.reply().text == "ok" && network.requests.count == 1)
    timeline.expectNothingScheduled()
  }

  @Test func thatWaitEndsWithTheResourceTimeout() async throws {
    network.waitsForConnectivity = true
    network.goOffline()
    #expect(try await timeline.run { await network.get("/a") }.code == .timedOut)
    #expect(timeline.elapsed == .seconds(7 * 86_400))
  }

  @Test(arguments: [
    ("gzip", Zipped.gzip), ("Deflate", Zipped.deflate), ("deflate", Zipped.rawDeflate),
    ("gzip", Data(Zipped.text.utf8)), ("deflate", Data(Zipped.text.utf8)),
  ])
  func compressedBodiesAreReadOnBothSides(_ coding: String, _ body: Data) async throws {
    network.simulate(NetworkConditions(bytesPerSecond: 10))
    network.stub("/a").matching(.json(["ok": true]), .body(body), .body(Data(Zipped.text.utf8)))
      .data(body).header("Content-Encoding", coding)

    let reply = try await timeline.run { await network.send(compressed(body, as: coding)) }

    #expect(reply.text == Zipped.text)
    #expect(timeline.elapsed == .milliseconds(200 * body.count))
    let sent = try #require(network.requests.first)
    #expect(sent.httpBody == body && sent.bodyText == Zipped.text)
    #expect(try sent.decodeBody() == ["ok": true])
  }

  @Test(arguments: [Zipped.gzip.prefix(20), Zipped.gzip.prefix(10) + [0xFF, 0xFF]])
  func aDamagedBodyFailsTheRequest(_ body: Data) async {
    network.stub("/a").data(body).header("Content-Encoding", "gzip")
    #expect(await network.get("/a").code == .cannotDecodeContentData)
  }

  @Test func aCheckDoesNotPassOnABodyThatItCannotRead() async {
    let found = await failures {
      let network = MockNetwork()
      network.stub("/a")
      await network.send(compressed(Data([1]), as: "br"))
      network.expectNoRequest("/a", matching: .body(Data([2])))
      network.expectNoRequest("/a", matching: .header("X-Other"), .json(["ok": true]))
      network.expectNoRequest("/a", matching: .json(["ok": true]))
    }
    found.expectOne(
      """
      The requests for /a cannot be counted. The request's body cannot be read. It is compressed \
      with "br", and only gzip and deflate can be decoded.

      Decode the httpBody of each in network.requests yourself, or have the app use gzip.
      """, line: #line - 8)
  }

  @Test func aLiveStreamMayBeComputedAndBeginWithOneByteOfDeflate() async throws {
    let stub = network.stub("/a").header("Content-Encoding", "deflate")
    let feed = stub.respond { _, _ in MockResponse() }.liveStream()
    async let reply = network.get("/a")
    try await network.nextRequest()
    for piece in [Zipped.deflate.prefix(1), Zipped.deflate.dropFirst()] { feed.send(Data(piece)) }
    feed.finish()
    #expect(await reply.text == Zipped.text)
    #expect(await reply.header("Content-Type") == "text/event-stream")
  }

  @Test func aPlainBodyUnderAnUnknownCodingIsStillMatched() async {
    network.stub("/a")
    await network.send(compressed(Data(Zipped.text.utf8), as: "amz-1.0"))
    #expect(network.expectRequest("/a", matching: .json(["ok": true])).count == 1)
  }

  @Test func anotherCodingIsNamed() async {
    let found = await failures {
      let network = MockNetwork()
      network.stub("/a").matching(.json(["ok": true]))
      network.stub("/b").data(Data([1])).header("Content-Encoding", "br")
      #expect(await network.get("/b").code == .cannotDecodeContentData)
      await network.send(compressed(Data([1]), as: "zstd"))
    }
    #expect(
      found.first?.message == """
        The response to GET https://example.com/b cannot be decoded. It is compressed with "br", and only gzip and deflate can be decoded.

        Stub the decoded body, without Content-Encoding.
        """)
    #expect(
      found.last?.message.contains(
        #"  The request's body cannot be read. It is compressed with "zstd", and only"#) == true)
  }

  @Test(arguments: [("https://example.com/b", "a=1"), ("http://example.com/b", nil)])
  func aRedirectDropsWhatDoesNotBelongToTheNextRequest(_ target: String, _ cookie: String?) async {
    network.stub("/b")
    network.stub("/a").redirect(to: target, statusCode: 303)
    let names = [
      "Authorization", "Content-Language", "Content-Location", "Digest", "Last-Modified",
    ]
    var sent = compressed(Zipped.gzip, as: "gzip")
    for name in names + ["Accept"] { sent.setValue("x", forHTTPHeaderField: name) }
    sent.setValue("a=1", forHTTPHeaderField: "Cookie")

    await network.send(sent)

    let next = network.requests.last
    #expect((names + ["Content-Encoding"]).compactMap { next?.value(forHTTPHeaderField: $0) } == [])
    #expect(next?.value(forHTTPHeaderField: "Accept") == "x")
    #expect(next?.value(forHTTPHeaderField: "Cookie") == cookie)
  }

  @Test func cookiesGoLongestPathFirstAndSecureOnesOnlyOverTLS() async {
    network.stub("*")
    network.stub("/login").cookie("a", "1").header("Set-Cookie", "b=2; Path=/x; Secure")
    for address in ["/login", "/x/y", "http://example.com/x/y"] { await network.get(address) }
    #expect(
      network.requests.map { $0.value(forHTTPHeaderField: "Cookie") } == [nil, "b=2; a=1", "a=1"])
  }

  @Test func aClosureSeesEachRequestThatItsStubAnswers() async {
    let seen = Locked<[String]>([])
    network.stub("/a")
    network.stub("/a").fail(.offline).then().times(1).onRequest { [network] request in
      let entry = "\(request.bodyText ?? "") of \(network.requests.count)"
      seen.withLock { $0.append(entry) }
    }
    for body in ["x", "y", "z"] { await network.send(request("/a", body: body)) }
    #expect(seen.value == ["x of 1", "y of 2"])
  }

  @Test func aClosureIsAskedOnceWhenALaterStubAnswers() async {
    let count = Locked(0)
    network.stub("/a").text("older")
    network.stub("/a").matching(.satisfying { _ in count.replace(with: count.value + 1) < 0 })
    #expect(await network.get("/a").text == "older" && count.value == 1)
  }
}
