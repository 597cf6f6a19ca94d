import Foundation
import NetworkMocks
import TestSupport
import Testing

private struct User: Codable, Equatable {
  var name = "Ada"
  var id = 7
}

@Suite struct ResponseTests {
  private func reply(_ arrange: (NetworkStub) -> Void) async -> Reply {
    let network = MockNetwork()
    arrange(network.stub("/a"))
    return await network.get("/a")
  }

  @Test(arguments: [204, 205, 304])
  func someStatusesHaveNoBody(status: Int) async {
    let network = MockNetwork()
    network.stub("*").statusCode(status).text("body")
    #expect(await network.get("/a").data.isEmpty)
  }

  @Test func aBareStubIsAnEmpty200() async {
    let reply = await reply { _ in }
    #expect(reply.status == 200 && reply.data.isEmpty && reply.response?.url == url("/a"))
  }

  @Test func literalsBecomeJSONWithSortedKeys() async {
    let missing: String? = nil
    let reply = await reply {
      $0.json([
        "text": "a\"\\\n\r\t\u{1}/é", "none": nil,
        "list": [1, 2.5, false, missing as Any, NSNull()],
        "nested": ["user": User(), "big": Int64.max], "one": 1, "empty": [Int](),
      ])
    }
    #expect(
      reply.text
        == #"{"empty":[],"list":[1,2.5,false,null,null],"nested":{"big":9223372036854775807,"#
        + #""user":{"id":7,"name":"Ada"}},"none":null,"one":1,"text":"a\"\\\n\r\t\u0001/é"}"#)
    #expect(reply.response?.mimeType == "application/json")
    #expect(reply.response?.expectedContentLength == Int64(reply.data.count))
  }

  @Test func everyWayOfWritingJSONCompilesAndAgrees() async throws {
    let typed: [String: Any] = ["a": 1]
    let parsed = try JSONSerialization.jsonObject(with: Data(#"{"a":[1,true,0.5]}"#.utf8))
    #expect(await reply { $0.json(typed) }.text == #"{"a":1}"#)
    #expect(await reply { $0.json(["p": parsed]) }.text == #"{"p":{"a":[1,true,0.5]}}"#)
    #expect(await reply { $0.json([:]) }.text == "{}")
    #expect(await reply { $0.json([]) }.text == "[]")
    #expect(
      await reply { $0.json([["a": 1], ["b": "c", "d": 2]]) }.text == #"[{"a":1},{"b":"c","d":2}]"#)
    #expect(await reply { $0.json([User()]) }.text == #"[{"id":7,"name":"Ada"}]"#)
    #expect(await reply { $0.json(User()) }.text == #"{"id":7,"name":"Ada"}"#)
    #expect(await reply { $0.json("a") }.text == #""a""#)
    #expect(await reply { $0.json(text: "{ \"a\": [1, {}] }") }.text == "{ \"a\": [1, {}] }")
  }

  @Test func anEncoderOfTheUsersIsHonoured() async {
    let encoder = JSONEncoder()
    encoder.dateEncodingStrategy = .secondsSince1970
    let reply = await reply { $0.json(["at": Date(timeIntervalSince1970: 5)], encoder: encoder) }
    #expect(reply.text == #"{"at":5}"#)
  }

  @Test func aHeaderReplacesItsNamesakeAndTheImpliedType() async {
    let reply = await reply {
      $0.header("content-type", "application/problem+json").headers(["X-A": "1"]).header("x-a", "2")
        .json([:])
    }
    #expect(reply.response?.mimeType == "application/problem+json")
    #expect(reply.header("X-A") == "2")
  }

  @Test func fixturesAreFoundAboveTheTestAndTyped() async throws {
    let file = packageRoot.appendingPathComponent("Tests/NetworkMocksTests/Fixtures/receipts.json")
    let bundle = try #require(Bundle(url: file.deletingLastPathComponent()))
    let ways: [(NetworkStub) -> Void] = [
      { $0.fixture("receipts.json") }, { $0.fixture(file) }, { $0.fixture(file.path) },
      { $0.fixture("receipts.json", in: bundle) },
    ]
    for way in ways {
      let reply = await reply(way)
      #expect(try reply.data == Data(contentsOf: file))
      #expect(reply.response?.mimeType == "application/json")
    }
  }

  @Test func aSequenceGivesItsAnswersInTurnAndRepeatsTheLast() async {
    let network = MockNetwork()
    network.stub("/a").fail(.offline).times(2).then().statusCode(503).then().text("ok")

    var replies: [Reply] = []
    for _ in 1...5 { replies.append(await network.get("/a")) }

    #expect(replies.map(\.status) == [nil, nil, 503, 200, 200])
    #expect(replies.last?.text == "ok")
  }

  @Test func aResponseIsComputedFromTheRequestAndItsParameters() async {
    let network = MockNetwork()
    network.stub(.put, "/teams/:team/users/:id.json").headers(["A": "outer", "B": "outer"])
      .respond { request, parameters in
        let user = try request.decodeBody(as: User.self)
        return MockResponse().statusCode(201).header("B", "inner")
          .text("\(user.name) \(parameters["team"] ?? "") \(parameters["id"] ?? "")")
      }
    let address = "/teams/a%2Fb/users/7.json"

    let reply = await network.send(request(address, method: "PUT", body: #"{"name":"Bo","id":1}"#))

    #expect(reply.status == 201 && reply.text == "Bo a/b 7")
    #expect(reply.header("A") == "outer" && reply.header("B") == "inner")
    #expect(await network.send(request(address, method: "PUT", body: "x")).error != nil)
  }

  @Test func cancellingARequestCancelsItsComputation() async throws {
    let (network, began, ended) = (MockNetwork(), Wait<Void>(), Wait<Bool>())
    network.stub("/a").respond { _, _ in
      began.answer(())
      _ = await Wait<Void>().outcome()
      ended.answer(Task.isCancelled)
      return MockResponse()
    }
    let pending = network.start(request("/a"))
    try await began.awaited()

    pending.task.cancel()

    #expect(try await ended.awaited())
    #expect(try await pending.reply().code == .cancelled)
  }

  @Test func heldResponsesLeaveInTheOrderTheTestChooses() async throws {
    let timeline = Timeline()
    let network = MockNetwork(timeline: timeline)
    let hold = network.stub("/search").respond { request, _ in
      MockResponse().text(request.queryValue("q") ?? "")
    }.hold()
    let old = network.start(request("/search?q=old"))
    try await network.nextRequest()
    let new = network.start(request("/search?q=new"))
    try await network.nextRequest()

    hold.release(at: 1)
    await timeline.settle()
    #expect(old.current == nil && new.current?.text == "new")

    hold.release()
    #expect(try await old.reply().text == "old")
    #expect(await network.get("/search?q=later").text == "later")
  }

  @Test func aResponseCanBeReleasedBeforeItsRequestArrives() async {
    #expect(await reply { $0.text("ok").hold().release(at: 0) }.text == "ok")
  }

  @Test func eventsAreWrittenAsAnEventStream() async {
    let full = ServerSentEvent(data: "a\r\nb\n", event: "tick", id: "1", retry: .seconds(2))
    let reply = await reply { $0.events([full, "plain"]) }
    #expect(
      reply.text == "event: tick\nid: 1\nretry: 2000\ndata: a\ndata: b\ndata: \n\ndata: plain\n\n")
    #expect(reply.response?.mimeType == "text/event-stream")
    #expect(reply.response?.expectedContentLength == -1)
  }

  @Test(arguments: NetworkFailure.allCases)
  func noFailureOfTheMatrixYieldsTheModel(_ failure: NetworkFailure) async {
    let reply = await reply { $0.json(User()).fail(failure) }
    #expect(reply.status == failure.statusCode)
    #expect(reply.code == failure.urlErrorCode)
    #expect((try? JSONDecoder().decode(User.self, from: reply.data)) == nil)
  }

  @Test func theMatrixHoldsWhatItSays() async {
    #expect(
      NetworkFailure.allCases.compactMap(\.statusCode) == [
        400, 401, 403, 404, 408, 429, 500, 503, 504, 200, 200, 200,
      ])
    #expect(
      NetworkFailure.allCases.compactMap(\.urlErrorCode) == [
        .timedOut, .notConnectedToInternet, .cannotFindHost, .networkConnectionLost,
        .serverCertificateUntrusted,
      ])
    #expect(await reply { $0.fail(.tooManyRequests) }.header("Retry-After") == "1")
    #expect(await reply { $0.text("abcdef").fail(.cutOffBody) }.text == "abc")
    #expect(await reply { $0.fail(.cutOffBody) }.text == #"{"id":1,"na"#)
    #expect(await reply { $0.fail(.htmlBody) }.response?.mimeType == "text/html")
  }
}
