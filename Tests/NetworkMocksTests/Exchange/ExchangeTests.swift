import Foundation
import NetworkMocks
import TestSupport
import Testing

/// The paths on which a plain `URLProtocol` traps, hangs or leaks on Linux.
@Suite struct ExchangeTests {
  let network = MockNetwork()

  @Test func aChallengeWithNoCredentialDeliversThe401WithItsHeaderAndURL() async throws {
    let server = try LoopbackServer { _ in [.reply("200 OK")] }
    network.stub("/a").requireBasicAuthentication(user: "ada", password: "pw")

    let reply = await network.get(server.base + "/a")

    #expect(reply.status == 401 && reply.response?.url == url(server.base + "/a"))
    #expect(reply.header("WWW-Authenticate") == #"Basic realm="Restricted""#)
    #expect(server.requests.isEmpty)
  }

  @Test func aChallengeFromAHandlerIsRetriedInsideTheMock() async throws {
    let server = try LoopbackServer { _ in [.reply("200 OK")] }
    network.requestHandler = { request in
      let headers = ["WWW-Authenticate": #"Digest realm="a", Basic realm="b""#]
      return (
        HTTPURLResponse(
          url: request.url!, statusCode: 401, httpVersion: nil, headerFields: headers)!, Data()
      )
    }

    let calls = try await DelegateLog(passwords: ["pw"]).run(
      request(server.base), network.configuration)

    #expect(calls == ["challenge b 0", "challenge b 1", "response 401", "complete"])
    #expect(network.requests.count == 2 && server.requests.isEmpty)
  }

  @Test(arguments: [
    (URLSession.AuthChallengeDisposition.cancelAuthenticationChallenge, "error -999"),
    (.rejectProtectionSpace, "complete"), (.useCredential, "complete"),
  ])
  func everyAnswerToAChallengeEndsTheTask(
    _ answer: URLSession.AuthChallengeDisposition, _ end: String
  ) async throws {
    let server = try LoopbackServer { _ in [.reply("200 OK")] }
    network.stub("*").requireBasicAuthentication(user: "ada", password: "pw")
    #expect(
      try await DelegateLog(then: answer).run(request(server.base), network.configuration).last
        == end)
    #expect(server.requests.isEmpty)
  }

  @Test func endlessWrongPasswordsEndInThe401() async throws {
    let server = try LoopbackServer { _ in [.reply("200 OK")] }
    network.stub("*").requireBasicAuthentication(user: "ada", password: "pw")
    let log = DelegateLog(passwords: Array(repeating: "wrong", count: 99))
    #expect(
      try await log.run(request(server.base), network.configuration).suffix(2) == [
        "response 401", "complete",
      ])
    #expect(network.requests.count == 21 && server.requests.isEmpty)
  }

  @Test func aRedirectToAnotherHostKeepsTheBodyAndDropsCredentials() async {
    network.stub("example.com").redirect(to: "https://example.org/b", statusCode: 307)
    network.stub("example.org")

    let reply = await network.send(
      request("/a", headers: ["Authorization": "x", "Cookie": "a=1", "X-A": "1"], body: "hi"))

    #expect(reply.response?.url == url("https://example.org/b"))
    #expect(network.requests.last?.bodyText == "hi")
    let headers = ["Authorization", "Cookie", "X-A"].map {
      network.requests.last?.value(forHTTPHeaderField: $0)
    }
    #expect(headers == [nil, nil, "1"])
  }

  // A real session on Linux with Swift 6.0 traps on most of these.
  @Test(arguments: [
    "Bearer", "Basic realm=a", "NTLM, Negotiate", #"Basic realm="a"#, "Basic a=", "",
  ])
  func aChallengeThatIsBareOrCutOffIsDelivered(_ offer: String) async {
    network.stub("/a").statusCode(401).header("WWW-Authenticate", offer)
    #expect(await network.get("/a").status == 401)
  }

  @Test func seeOtherDropsTheBodyAndItsType() async {
    network.stub("/dir/a").redirect(to: "b", statusCode: 303)
    network.stub(.get, "/dir/b").text("ok")
    #expect(
      await network.send(
        request("/dir/a", method: "PUT", headers: ["Content-Type": "a/b"], body: "hi")
      ).text == "ok")
    #expect(network.requests.last?.value(forHTTPHeaderField: "Content-Type") == nil)
  }

  @Test func cookiesBelongToOneNetworkAndRespectTheRequest() async {
    network.stub("/login").cookie("a", "1").cookie("b", "2")
    var refusing = request("/login")
    refusing.httpShouldHandleCookies = false

    await network.send(refusing)
    #expect(network.cookieStorage?.cookies == [])
    await network.get("/login")
    #expect(network.cookieStorage?.cookies?.map(\.name).sorted() == ["a", "b"])
    #expect(MockNetwork().cookieStorage?.cookies == [])
  }

  @Test func aDroppedConnectionGivesHalfTheBodyAndTheError() async throws {
    network.stub("/a").chunks(["ab", "cd", "ef"].map { Data($0.utf8) }).dropConnection()
      .header("Content-Type", "application/x-ndjson")
    #expect(await network.get("/a").code == .networkConnectionLost)
    #expect(
      try await DelegateLog().run(request("/a"), network.configuration)
        == ["response 200", "data ab", "data c", "error -1005"])
  }

  @Test func aCompletionHandlerGetsAllChunksInASessionThatHasADelegate() async throws {
    network.stub("/a").chunks([Data("a".utf8), Data("b".utf8)])
    let session = DelegateLog().session(network.configuration)
    #expect(try await Pending(request("/a"), in: session).reply().text == "ab")
  }

  @Test func cancellingWhileTheResponseArrivesCompletesEachTaskOnce() async throws {
    network.stub("/now").text("ok")
    network.stub("/computed").respond { _, _ in MockResponse().text("ok") }
    for index in 0..<60 {
      let pending = network.start(request(index.isMultiple(of: 2) ? "/now" : "/computed"))
      pending.task.cancel()
      let reply = try await pending.reply()
      #expect(reply.text == "ok" || reply.code == .cancelled)
    }
  }

  @Test func aTaskThatIsCancelledBeforeItIsResumedSendsNothing() async throws {
    let log = DelegateLog()
    log.session(network.configuration).dataTask(with: request("/a")).cancel()
    #expect(try await log.completed() == ["error -999"])
    #expect(network.requests.isEmpty)
  }

  @Test func cancellingASwiftTaskCancelsItsRequest() async throws {
    network.stub("/a").neverRespond()
    let task = Task { await network.get("/a") }
    try await network.nextRequest()
    task.cancel()
    #expect(await task.value.code == .cancelled)
    // Apple's session may tell the caller before the protocol.
    await Timeline().settle()
    #expect(network.cancelledRequests.count == 1)
  }

  @Test func aSwiftTaskThatIsCancelledAlreadyGetsNoAnswerUnlessItUsesAHandler() async throws {
    network.stub("/a").text("ok")
    let session = MockURLSession(data: Data("ok".utf8), completes: .insideResume)
    try await Task {
      withUnsafeCurrentTask { $0?.cancel() }
      for _ in 0..<50 { #expect(await network.get("/a").code == .cancelled) }
      await #expect(throws: URLError(.cancelled)) { try await session.data(from: url("/a")) }
      let pending = network.start(request("/a"))
      let reply = try await Task { try await pending.reply() }.value
      #expect(reply.text == "ok")
    }.value
  }

  @Test func resumingTwiceSendsOnce() async throws {
    let hold = network.stub("/a").hold()
    let pending = network.start(request("/a"))
    pending.task.resume()
    hold.release()
    #expect(try await pending.reply().status == 200)
    #expect(network.requests.count == 1)
  }

  @Test func asyncUploadsAreReadable() async throws {
    network.stub("/a")
    let scratch = try Scratch()
    let post = request("/a", method: "POST")
    _ = try await network.session.upload(for: post, from: Data("data".utf8))
    _ = try await network.session.upload(for: post, fromFile: scratch.file("f", Data("file".utf8)))
    #expect(network.requests.map(\.bodyText) == ["data", "file"])
    await #expect(throws: URLError.self) {
      try await network.session.upload(for: post, fromFile: scratch.file("missing"))
    }
  }

  #if canImport(FoundationNetworking)
    @Test func aStoredCredentialAnswersAChallenge() async throws {
      let server = try LoopbackServer { _ in [.reply("200 OK")] }
      network.stub("*").requireBasicAuthentication(user: "ada", password: "pw", realm: "Lab").text(
        "in")
      let configuration = network.configuration
      let space = URLProtectionSpace(
        host: "127.0.0.1", port: try #require(url(server.base).port), protocol: "http",
        realm: "Lab",
        authenticationMethod: NSURLAuthenticationMethodHTTPBasic)
      configuration.urlCredentialStorage?.setDefaultCredential(
        URLCredential(user: "ada", password: "pw", persistence: .forSession), for: space)

      #expect(
        await URLSession(configuration: configuration).send(request(server.base)).text == "in")
      #expect(server.requests.isEmpty)
    }

    @Test(arguments: [false, true])
    func aSessionsOwnWebSocketFailsTheTestAndIsNotOpened(isIntercepted: Bool) async throws {
      let server = try LoopbackServer { _ in [.reply("200 OK")] }
      func connect(_ session: URLSession) async {
        let socket = session.webSocketTask(with: url("ws://\(server.host)"))
        socket.resume()
        await #expect(throws: URLError.self) { try await socket.receive() }
      }
      let found = await failures {
        let network = MockNetwork()
        network.stub(server.host)
        guard isIntercepted else { return await connect(network.session) }
        await network.interceptSharedSession {
          await connect(URLSession(configuration: .ephemeral))
        }
      }
      #expect(
        found.map(\.message) == [
          "GET ws://\(server.host) was not sent. A URLSession's WebSocket cannot be mocked. Have the "
            + "code take a WebSocketSessionProtocol, and pass it network.webSocketSession."
        ])
      #expect(server.requests.isEmpty)
    }
  #endif
}
