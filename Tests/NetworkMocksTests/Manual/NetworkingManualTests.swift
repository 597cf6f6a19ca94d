import Foundation
import NetworkMocks
import TestSupport
import Testing

/// The examples of the articles on networking and WebSockets.
@Suite struct NetworkingManualTests {
  struct UserClient {
    let session: URLSession

    func name(of id: Int) async throws -> String {
      try await APIRequestLoader(apiRequest: NameRequest(), urlSession: session).load(id)
    }
  }

  struct NameRequest: APIRequest {
    func makeRequest(from id: Int) throws -> URLRequest {
      URLRequest(url: URL(string: "https://api.example.com/users/\(id)")!)
    }

    func parseResponse(data: Data) throws -> String {
      try JSONDecoder().decode([String: String].self, from: data)["name"] ?? ""
    }
  }

  @Test func loadsTheName() async throws {
    let network = MockNetwork()
    network.stub(.get, "https://api.example.com/users/:id").json(["name": "Ada"])

    let name = try await UserClient(session: network.session).name(of: 7)

    #expect(name == "Ada")
    network.expectRequest(.get, "/users/7")
  }

  @Test func matchingAndAnswering() async {
    let network = MockNetwork()
    network.stub(.post, "/orders")
      .matching(.header("Authorization"), .json(["item": ["id": 7]]))
      .statusCode(201)
    network.stub("/status").fail(.offline).times(2).then().json(["ok": true])
    network.stub(.get, "/users/:id").respond { request, parameters in
      MockResponse().json(["name": "User \(parameters["id"] ?? "")"])
    }

    let order = request("/orders", headers: ["Authorization": "x"], body: #"{"item":{"id":7}}"#)
    #expect(await network.send(order).status == 201)
    #expect(await network.get("/status").code == .notConnectedToInternet)
    #expect(await network.get("/users/3").text == #"{"name":"User 3"}"#)

    let sent = network.expectRequest(.post, "/orders", matching: .header("Authorization"))
    #expect(sent.first?.bodyText == #"{"item":{"id":7}}"#)
  }

  @Test func caching() async throws {
    let timeline = Timeline()
    let network = MockNetwork(timeline: timeline)
    let client = UserClient(session: network.session)
    network.urlCache = URLCache(memoryCapacity: 1_000_000, diskCapacity: 0, diskPath: nil)
    network.stub("/users/7").json(["name": "Ada"]).header("Cache-Control", "max-age=60")

    for _ in 1...3 {
      _ = try await client.name(of: 7)
      await timeline.advance(by: .seconds(30))
    }

    network.expectRequests(.get, "/users/7", at: [.zero, .seconds(60)])
  }

  @Test func goingOffline() async {
    let network = MockNetwork()
    let monitor: any ConnectivityMonitor = network.connectivityMonitor  // Give it to the app.

    network.goOffline()
    #expect(!monitor.connectivity.isOnline)

    network.simulate(.lte)
    network.goOnline()
    #expect(monitor.connectivity.isExpensive)
  }

  @Test func aTimeout() async {
    let timeline = Timeline()
    let network = MockNetwork(timeline: timeline)
    network.stub("api.example.com").neverRespond()

    await #expect(throws: URLError.self) {
      try await timeline.run { try await UserClient(session: network.session).name(of: 7) }
    }
    #expect(timeline.elapsed == .seconds(60))
  }

  @Test func holding() async throws {
    let network = MockNetwork()
    let hold = network.stub("/users/7").json(["name": "Ada"]).hold()
    async let name = UserClient(session: network.session).name(of: 7)

    try await network.nextRequest()  // Check the loading state here.
    hold.release()

    #expect(try await name == "Ada")
  }

  @Test(arguments: NetworkFailure.allCases)
  func everyFailureThrows(_ failure: NetworkFailure) async {
    let network = MockNetwork()
    network.stub("api.example.com").fail(failure)

    await #expect(throws: (any Error).self) {
      try await UserClient(session: network.session).name(of: 7)
    }
  }

  @Test func aMockSession() async throws {
    let session = MockURLSession(data: Data(#"{"name":"Ada"}"#.utf8))
    let loader = APIRequestLoader(apiRequest: NameRequest(), urlSession: session)

    #expect(try await loader.load(7) == "Ada")
    #expect(session.requests.first?.url?.path == "/users/7")
  }

  #if compiler(>=6.2)
    /// As in an app whose default isolation is the main actor.
    @MainActor struct User: @MainActor Codable, @MainActor Equatable {
      var name = "Ada"
    }

    @MainActor @Test func modelsOnTheMainActor() async throws {
      let network = MockNetwork()
      network.stub(.post, "/users").respond { @MainActor request, _ in
        MockResponse().json(try request.decodeBody(as: User.self))
      }

      let reply = await network.send(request("/users", body: #"{"name": "Ada"}"#))

      #expect(reply.text == #"{"name":"Ada"}"#)
      #expect(
        try network.expectRequest("/users", matching: .json(User()))[0].decodeBody() == User())
    }
  #endif

  @Test func aLiveStream() async throws {
    let (network, url) = (MockNetwork(), url("/feed"))
    let feed = network.stub(.get, "/feed").liveStream()
    async let body = network.session.data(from: url).0

    try await network.nextRequest()
    feed.send(event: "price changed")
    feed.finish()
    #expect(try await body == Data("data: price changed\n\n".utf8))
  }

  @Test func talkingOverASocket() async throws {
    let (timeline, url) = (Timeline(), url("wss://example.com/chat"))
    let network = MockNetwork(timeline: timeline)
    let chat = network.stubWebSocket("wss://example.com/chat")
    let task = network.webSocketSession.webSocketTask(with: url)  // The app's side.
    task.resume()
    try await task.send(.string("join"))

    let peer = try await chat.nextConnection()  // The server's side.
    #expect(try await peer.nextText() == "join")
    peer.send("hello")
    peer.send("later", after: .seconds(5))

    _ = try await timeline.run { try await [task.receive(), task.receive()] }
    #expect(timeline.elapsed == .seconds(5))
  }

  @Test func socketRules() async throws {
    let network = MockNetwork()
    network.stubWebSocket("wss://example.com/chat")
      .onConnect { peer in peer.send("welcome") }
      .reply(to: "time?", with: "noon")
      .ignorePings()

    let task = network.webSocketSession.webSocketTask(with: url("wss://example.com/chat"))
    task.resume()
    try await task.send(.string("time?"))
    for expected in ["welcome", "noon"] {
      let isExpected = if case .string(expected) = try await task.receive() { true } else { false }
      #expect(isExpected)
    }
  }

  @Test func aSocketThatIsRefusedTwice() async {
    let timeline = Timeline()
    let network = MockNetwork(timeline: timeline)
    let chat = network.stubWebSocket("wss://example.com/chat")
    chat.refuse(statusCode: 503).handshake.times(2).then().delay(.seconds(1))

    let tasks = (1...3).map { _ in
      network.webSocketSession.webSocketTask(with: url("wss://example.com/chat"))
    }
    for task in tasks { task.resume() }
    await timeline.advance(by: .seconds(1))
    #expect(tasks.map { ($0.response as? HTTPURLResponse)?.statusCode } == [503, 503, 101])
  }
}
