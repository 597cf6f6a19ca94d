import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct MockNetworkTests {
  @Test @MainActor func theSpineWorksFromTheMainActor() async throws {
    let network = MockNetwork()
    let (bytes, data) = (Data([1, 2]), Data("other".utf8))
    let response = HTTPURLResponse(
      url: url("/"), statusCode: 202, httpVersion: nil, headerFields: nil)!
    network.stub("example.org").json(["ok": true]).delay(.zero).statusCode(400)
    network.stub(.get, "https://api.example.com/users/:id").header("ETag", "1").text("hello")
    network.stub(.post, "https://api.example.com/login").fail(URLError(.timedOut)).times(2)
    network.stub(.get, "https://example.com/logo").data(bytes)
    network.stub(.get, "https://example.com/old").redirect(to: "https://example.com/new")
    network.requestHandler = { request in (response, data) }

    let site = await network.get("http://example.org/any/path")
    #expect(site.status == 400 && site.text == #"{"ok":true}"#)
    let user = await network.get("https://api.example.com/users/7")
    #expect(user.text == "hello" && user.header("etag") == "1")
    #expect(
      await network.send(request("https://api.example.com/login", body: "")).code == .timedOut)
    #expect(await network.get("/logo").data == bytes)
    #expect(await network.get("/old").status == 202)
    #expect(
      network.requests.map(\.url?.path) == [
        "/any/path", "/users/7", "/login", "/logo", "/old", "/new",
      ])
  }

  @Test func theStubAddedLastAnswersUntilItIsUsedUp() async {
    let network = MockNetwork()
    network.stub("/a?x=1").text("first")
    network.stub("example.com").text("second").times(1)
    let last = network.stub(.get, "https://example.com/a").text("third").times(2)

    var texts: [String] = []
    for _ in 1...5 { texts.append(await network.get("/a?x=1").text) }

    #expect(texts == ["third", "third", "second", "first", "first"])
    #expect(last.useCount == 2)
  }

  @Test func networksSideBySideSeeOnlyTheirOwnStubsAndRequests() async {
    await withTaskGroup(of: Void.self) { group in
      for number in 0..<12 {
        group.addTask {
          let network = MockNetwork()
          network.stub("/same").text("\(number)")
          for _ in 1...3 {
            #expect(await network.send(request("/same", body: "\(number)")).text == "\(number)")
          }
          #expect(network.requests.map(\.bodyText) == ["\(number)", "\(number)", "\(number)"])
        }
      }
    }
  }

  @Test func aSessionKeepsItsStubsAlive() async {
    func makeSessions() -> [URLSession] {
      let network = MockNetwork()
      network.stub("/a").text("still here")
      return [network.session, URLSession(configuration: network.configuration)]
    }
    for index in 0...1 {
      let session = makeSessions()[index]
      #expect(await session.send(request("/a")).text == "still here")
    }
  }

  #if canImport(FoundationNetworking)
    @Test func aNetworkIsFreedWithItsSession() async throws {
      final class Witness: Sendable {
        let freed: Wait<Void>
        init(_ freed: Wait<Void>) { self.freed = freed }
        deinit { freed.answer(()) }
      }
      let freed = Wait<Void>()
      func use() async throws {
        let (timeline, witness) = (Timeline(), Witness(freed))
        let network = MockNetwork(timeline: timeline)
        network.stub("/a").delay(.seconds(1)).respond { _, _ in
          MockResponse().text("\(witness.freed)")
        }
        #expect(try await timeline.run { await network.get("/a") }.status == 200)
      }
      try await use()
      try await freed.awaited()
    }

    @Test func aRequestToANetworkThatIsGoneFailsOnceAndIsNotSent() async throws {
      let server = try LoopbackServer { _ in [.reply("200 OK")] }
      let line = #line + 2
      func orphan() -> URLSession {
        let configuration = MockNetwork().configuration
        configuration.urlCache = nil
        return URLSession(configuration: configuration)
      }
      let found = await failures {
        let session = orphan()
        for _ in 1...2 {
          let reply = await session.send(request(server.base + "/a"))
          #expect(
            reply.error?.localizedDescription
              == "GET \(server.base)/a was not sent. Its MockNetwork is gone.")
        }
      }
      #expect(found.map(\.line) == [line])
      #expect(
        found.first?.message == """
          GET \(server.base)/a was sent to the MockNetwork made at MockNetworkTests.swift:\(line), \
          which is gone.

          Keep the network in a variable until the test ends, and make a new session in each test.
          """)
      #expect(server.requests.isEmpty)
    }

    @Test func theMockAddsNothingToARequest() async {
      let network = MockNetwork()
      network.stub("/a")
      await network.get("/a")
      #expect(network.requests == [request("/a")])
      #expect(network.requests.first?.allHTTPHeaderFields ?? [:] == [:])
      #expect(network.session.delegate == nil)
      #expect(network.configuration.httpAdditionalHeaders == nil)
    }
  #endif

  @Test func aClientMayChangeTheConfiguration() async {
    let network = MockNetwork()
    network.stub("/a").matching(.header("x-client", "app")).text("ok")
    let configuration = network.configuration
    configuration.httpAdditionalHeaders = ["X-Client": "app", "Accept": "text/html"]
    configuration.urlCache = URLSessionConfiguration.ephemeral.urlCache

    let reply = await URLSession(configuration: configuration).send(
      request("/a", headers: ["Accept": "*/*"]))

    #expect(reply.text == "ok")
    #expect(network.requests.first?.allHTTPHeaderFields == ["X-Client": "app", "Accept": "*/*"])
  }

  @Test func dataURLsAreLeftToFoundation() async {
    let network = MockNetwork()
    #expect(await network.get("data:text/plain,hello").text == "hello")
    #expect(network.requests.isEmpty)
  }

  @Test func theHandlerAnswersWhatNoStubDoesAndItsErrorFailsTheRequest() async {
    let network = MockNetwork()
    network.stub("/stubbed").text("stub")
    network.requestHandler = { request in
      guard let url = request.url, let body = request.httpBody else { throw URLError(.badURL) }
      return (
        HTTPURLResponse(url: url, statusCode: 201, httpVersion: nil, headerFields: ["A": "b"])!,
        body
      )
    }

    #expect(await network.get("/stubbed").text == "stub")
    let echo = await network.send(request("/echo", body: "hi"))
    #expect(echo.text == "hi" && echo.status == 201 && echo.header("A") == "b")
    #expect(await network.get("/echo").code == .badURL)
    #expect(network.requestHandler != nil)
  }

  @Test func expectationsInClosuresCountForTheTestThatSuppliedThem() async {
    let names = Locked<[String?]>([])
    let network = MockNetwork()
    network.requestHandler = { _ in
      names.withLock { $0.append(Test.current?.name) }
      throw URLError(.unknown)
    }
    network.stub("/computed").respond { _, _ in
      names.withLock { $0.append(Test.current?.name) }
      return MockResponse()
    }

    await network.get("/handled")
    await network.get("/computed")

    #expect(names.value == [#function, #function])
  }

  @Test func aHandlerMayBlockOnARequestToItsOwnNetwork() async {
    let network = MockNetwork()
    let session = network.session
    network.requestHandler = { incoming in
      let response = HTTPURLResponse(
        url: url("/"), statusCode: 200, httpVersion: nil, headerFields: nil)!
      guard incoming.url?.path == "/outer" else { return (response, Data("inner".utf8)) }
      let (done, body) = (DispatchSemaphore(value: 0), Locked(Data()))
      session.dataTask(with: url("/inner")) { data, _, _ in
        body.replace(with: data ?? Data())
        done.signal()
      }.resume()
      _ = done.wait(timeout: .now() + 60)
      return (response, body.value)
    }
    defer { network.requestHandler = nil }

    #expect(await network.get("/outer").text == "inner")
  }

  @Test func goingOfflineFailsRequestsInFlightAndNewOnes() async throws {
    let network = MockNetwork()
    network.stub("/slow").neverRespond()
    let stub = network.stub("/a").text("back").times(1)
    let slow = network.start(request("/slow"))
    try await network.nextRequest()

    network.goOffline()
    #expect(try await slow.reply().code == .networkConnectionLost)
    #expect(await network.get("/a").code == .notConnectedToInternet)
    #expect(stub.useCount == 0)

    network.goOnline()
    #expect(await network.get("/a").text == "back")
  }
}
