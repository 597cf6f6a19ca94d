import Foundation
import Testing
import Understudy

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// Runs each call that the article offers in place of another library's.
struct MigratingTests {
  private let timeline = Timeline()
  private let network: MockNetwork
  private let url: URL

  init() throws {
    network = MockNetwork(timeline: timeline)
    url = try #require(URL(string: "https://example.com/users"))
  }

  private func text(_ address: String, body: String? = nil, type: String? = nil) async throws
    -> String
  {
    var request = URLRequest(url: try #require(URL(string: address)))
    request.httpMethod = body == nil ? "GET" : "POST"
    request.httpBody = body.map { Data($0.utf8) }
    request.setValue(type, forHTTPHeaderField: "Content-Type")
    return String(decoding: try await network.session.data(for: request).0, as: UTF8.self)
  }

  @Test func overview() async throws {
    let timeline = Timeline()
    let network = MockNetwork(timeline: timeline)
    network.stub("example.com").json(["ok": true]).delay(.seconds(30))

    let (data, _) = try await timeline.run { try await network.session.data(from: url) }
    #expect(timeline.elapsed == .seconds(30))
    #expect(data == Data(#"{"ok":true}"#.utf8))
  }

  @Test func matchingAddresses() async throws {
    network.stub("example.com").text("host")
    network.stub("example.com/users/**").text("prefix")
    network.stub(.get, "example.com/users").text("path")
    network.stub("*").matching(.regex(#"\.png$"#)).text("image")
    network.stub("example.com/search").matching(.query(["q": "tea"])).text("query")
    network.stub("example.com/search?q=tea").exactQuery().text("exact")

    #expect(try await text("https://example.com/other") == "host")
    #expect(try await text("https://example.com/users?page=2") == "path")
    #expect(try await text("https://example.com/users/1/posts") == "prefix")
    #expect(try await text("https://cdn.example.org/a/logo.png") == "image")
    #expect(try await text("https://example.com/search?q=tea&page=2") == "query")
    #expect(try await text("https://example.com/search?q=tea") == "exact")
  }

  @Test func matchingHeadersAndBodies() async throws {
    let address = url.absoluteString
    let form = "application/x-www-form-urlencoded"
    network.stub(address).matching(.satisfying { $0.httpMethod == "POST" }).text("closure")
    network.stub(address).matching(.header("Content-Type", "text/plain")).text("header")
    network.stub(address).matching(.body(Data("raw".utf8))).text("body")
    network.stub(address).matching(.json(["id": 1], exact: true)).text("json")
    network.stub(address).matching(.form(["id": "1"], exact: true)).text("form")

    #expect(try await text(address, body: #"{"id":1,"more":2}"#) == "closure")
    #expect(try await text(address, body: "any", type: "text/plain") == "header")
    #expect(try await text(address, body: "raw") == "body")
    #expect(try await text(address, body: #"{"id":1}"#) == "json")
    #expect(try await text(address, body: "id=1", type: form) == "form")
  }

  @Test func responding() async throws {
    network.stub(.get, url).data(Data("[]".utf8), contentType: "application/json")
      .statusCode(201).headers(["ETag": "1"])
    let session = URLSession(configuration: network.configuration)
    let response = try await session.data(from: url).1 as? HTTPURLResponse
    #expect(response?.statusCode == 201 && response?.mimeType == "application/json")
    #expect(response?.value(forHTTPHeaderField: "ETag") == "1")

    network.stub("example.com/source").fixture(#filePath)
    #expect(try await text("https://example.com/source").hasPrefix("import Foundation"))

    network.stub("example.com/users/:id").respond { _, parameters in
      MockResponse().text(parameters["id"] ?? "")
    }
    network.stub("example.com/me").redirect(to: "https://example.com/users/7")
    #expect(try await text("https://example.com/me") == "7")

    network.stub(.get, url).fail(URLError(.timedOut)).times(1)
    await #expect(throws: URLError.self) { try await text(url.absoluteString) }
    #expect(try await text(url.absoluteString) == "[]")
  }

  @Test func slowNetworks() async throws {
    network.stub(.get, url).data(Data(count: 100_000)).simulate(.threeG)
    try await timeline.run { try await network.session.data(from: url) }
    #expect(timeline.elapsed == .milliseconds(1200))

    let conditions = NetworkConditions(bytesPerSecond: 50_000)
    network.stub(.get, url).data(Data(count: 100_000)).simulate(conditions)
    try await timeline.run { try await network.session.data(from: url) }
    #expect(timeline.elapsed == .milliseconds(3200))
  }

  @Test func checkingRequests() async throws {
    struct User: Decodable { let id: Int }
    network.stub(.post, url).text("saved").delay(.seconds(2))
    async let answer = text(url.absoluteString, body: #"{"id":1}"#)

    let request = try await network.nextRequest()
    #expect(try request.decodeBody(as: User.self).id == 1)
    await timeline.runUntilIdle()
    #expect(try await answer == "saved")
    #expect(network.requests.map(\.httpBody) == [Data(#"{"id":1}"#.utf8)])
    network.expectRequest(.post, url.absoluteString)
  }

  @Test func theSharedSession() async throws {
    // Only a mock knows this scheme, so the request cannot reach a network.
    let local = try #require(URL(string: "understudy://localhost/shared"))
    network.stub(.get, local).text("mocked")
    let data = try await network.interceptSharedSession {
      try await URLSession.shared.data(from: local).0
    }
    #expect(data == Data("mocked".utf8))
  }

  @Test func clocks() async throws {
    let clock: any Clock<Duration> = timeline.clock
    let ticks = MethodStub<Void, Void>(returning: ())
    timeline.limits.stuck = .seconds(20)
    Task {
      for _ in 1...4 {
        try await clock.sleep(for: .seconds(1))
        ticks()
      }
    }
    await timeline.settle()
    #expect(timeline.pendingCount == 1)
    await timeline.advance(by: .seconds(1))
    ticks.expectCalled(count: 1)
    await timeline.advance(to: timeline.clock.now.advanced(by: .seconds(1)))
    ticks.expectCalled(count: 2)
    await timeline.runUntilIdle()
    ticks.expectCalled(count: 4)
    timeline.expectNothingScheduled()

    timeline.timerScheduler.schedule(every: .seconds(60)) { ticks() }
    try await timeline.run { try await clock.sleep(for: .seconds(150)) }
    #expect(ticks.calls.count == 6)
  }

  @Test func notifications() async throws {
    let center = MockNotificationCenter()
    let (first, second) = (Notification.Name("first"), Notification.Name("second"))
    #expect(center.posted.isEmpty)
    expectNotification(first, on: center) { center.post(name: first) }
    expectNoNotification(first, on: center) { center.post(name: second) }
    expectNotifications(inOrder: [first, second], on: center) {
      center.post(name: first)
      center.post(name: second)
    }

    let recorder = NotificationRecorder(first, on: center)
    Task { center.post(name: first) }
    #expect(try await recorder.nextPost().name == first)
  }

  @Test func waitingForACallback() async throws {
    try await timeline.run {
      await withCheckedContinuation { done in
        timeline.dispatchScheduler.schedule(after: .seconds(5)) { done.resume() }
      }
    }
    #expect(timeline.elapsed == .seconds(5))
  }
}
