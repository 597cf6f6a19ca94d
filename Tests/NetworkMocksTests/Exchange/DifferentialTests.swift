import Foundation
import NetworkMocks
import TestSupport
import Testing

extension RealTraffic {
  /// Runs one piece of client code against a real server and against the mock, and compares.
  @Suite struct DifferentialTests {
    typealias Client = @Sendable (URLSessionConfiguration, _ base: String) async throws -> [String]

    /// Both runs use the server's URL, so a request that leaked from the mock would arrive there.
    @discardableResult
    private func compare(
      server script: @escaping @Sendable (LoopbackServer.Request) -> [LoopbackServer.Step],
      mock arrange: (MockNetwork) -> Void, sourceLocation: SourceLocation = #_sourceLocation,
      client: Client
    ) async throws -> [String] {
      let server = try LoopbackServer(script)
      let real = try await client(.ephemeral, server.base)
      let received = server.requests
      let network = MockNetwork()
      arrange(network)
      let mocked = try await client(network.configuration, server.base)

      #expect(mocked == real.filter(Self.reachesAProtocolsClient), sourceLocation: sourceLocation)
      #expect(server.requests.count == received.count, sourceLocation: sourceLocation)
      let watched = ["authorization", "cookie", "x-client"]
      let seenByServer = received.map { request in
        [
          request.method, server.base + request.target,
          String(decoding: request.body, as: UTF8.self),
        ]
          + watched.map { request.headers[$0] ?? "" }
      }
      let seenByMock = network.requests.map { request in
        [request.httpMethod ?? "", request.url?.absoluteString ?? "", request.bodyText ?? ""]
          + watched.map { request.value(forHTTPHeaderField: $0) ?? "" }
      }
      #expect(seenByMock == seenByServer, sourceLocation: sourceLocation)
      return mocked
    }

    /// On Apple's platforms a protocol cannot report an upload's progress, which the manual lists.
    private static func reachesAProtocolsClient(_ call: String) -> Bool {
      #if canImport(FoundationNetworking)
        true
      #else
        !call.hasPrefix("sent ")
      #endif
    }

    enum Style: CaseIterable {
      case async, completionHandler, delegate, asyncWithDelegate

      func client(_ make: @escaping @Sendable (String) -> URLRequest) -> Client {
        { configuration, base in
          let (log, request) = (DelegateLog(), make(base))
          switch self {
          case .async: return await URLSession(configuration: configuration).send(request).facts
          case .completionHandler:
            return try await Pending(request, in: URLSession(configuration: configuration)).reply()
              .facts
          case .delegate: return try await log.run(request, configuration).joiningData
          case .asyncWithDelegate:
            let session = URLSession(configuration: configuration)
            let body = try? await session.data(for: request, delegate: log).0
            await withCheckedContinuation { done in
              session.delegateQueue.addOperation { done.resume() }
            }
            // Only on Linux does a real session also give this delegate the data, which the manual lists.
            return log.calls.filter { !$0.hasPrefix("data ") } + [
              body.map { String(decoding: $0, as: UTF8.self) } ?? "failed"
            ]
          }
        }
      }
    }

    @Test(arguments: Style.allCases, [200, 201, 404, 500])
    func statusHeadersAndBody(_ style: Style, _ status: Int) async throws {
      try await compare(
        server: { _ in
          [
            .reply(
              "\(status) X", ["content-type: text/html; charset=utf-8", "ETag: \"1\"", "x-id: 7"],
              "héllo")
          ]
        },
        mock: {
          $0.stub("/a").statusCode(status).headers(["ETag": "\"1\"", "x-id": "7"])
            .text("héllo", contentType: "text/html; charset=utf-8")
        },
        client: style.client { request($0 + "/a?q=a%20b&q=c+d") })
    }

    @Test(arguments: Style.allCases, [204, 304])
    func statusesWithoutABody(_ style: Style, _ status: Int) async throws {
      guard style == .async || style == .completionHandler || status == 204 else { return }
      try await compare(
        server: { _ in [.raw(LoopbackServer.Step.head("\(status) X", []))] },
        mock: { $0.stub("/a").statusCode(status).data(Data([1])) },
        client: style.client { request($0 + "/a") })
    }

    @Test(arguments: Style.allCases)
    func headHasALengthAndNoBody(_ style: Style) async throws {
      try await compare(
        server: { _ in [.raw(LoopbackServer.Step.head("200 OK", ["Content-Length: 3"]))] },
        mock: { $0.stub("/a").data(Data([1, 2, 3])) },
        client: style.client { request($0 + "/a", method: "HEAD") })
    }

    @Test(arguments: Style.allCases)
    func chunkedEvents(_ style: Style) async throws {
      let head = LoopbackServer.Step.head(
        "200 OK", ["Content-Type: text/event-stream", "Transfer-Encoding: chunked"])
      try await compare(
        server: { _ in
          [.raw(head), .raw("9\r\ndata: a\n\n\r\n"), .raw("9\r\ndata: b\n\n\r\n0\r\n\r\n")]
        },
        mock: { $0.stub("/a").events(["a", "b"]) }, client: style.client { request($0 + "/a") })
    }

    @Test(arguments: Style.allCases)
    func aLiveStream(_ style: Style) async throws {
      let head = LoopbackServer.Step.head(
        "200 OK", ["Content-Type: text/event-stream", "Transfer-Encoding: chunked"])
      try await compare(
        server: { _ in [.raw(head), .raw("9\r\ndata: a\n\n\r\n"), .raw("0\r\n\r\n")] },
        mock: { network in
          let feed = network.stub("/a").liveStream()
          feed.send(event: "a")
          feed.finish()
        }, client: style.client { request($0 + "/a") })
    }

    @Test(arguments: [Style.async, .delegate], ["gzip", "deflate"])
    func aCompressedBody(_ style: Style, _ coding: String) async throws {
      let body = coding == "gzip" ? Zipped.gzip : Zipped.deflate
      let headers = ["Content-Type: application/json", "Content-Encoding: \(coding)"]
      let facts = try await compare(
        server: { _ in [.reply("200 OK", headers, bytes: body)] },
        mock: { $0.stub("/a").json(body).header("Content-Encoding", coding) },
        client: { configuration, base in
          // Apple's session gives a compressed body no expected length, and a protocol's has one.
          try await style.client { request($0 + "/a") }(configuration, base)
            .filter { $0 != "-1" && $0 != "\(body.count)" }
        })
      #expect(facts.contains { $0.hasSuffix(Zipped.text) })
    }

    @Test(arguments: Style.allCases)
    func aPostedBody(_ style: Style) async throws {
      try await compare(
        server: { [.reply("200 OK", ["Content-Type: application/json"], bytes: $0.body)] },
        mock: {
          $0.stub("/a").respond { request, _ in MockResponse().json(request.httpBody ?? Data()) }
        },
        client: style.client { request($0 + "/a", headers: ["X-Client": "1"], body: "a=1") })
    }

    @Test(arguments: Style.allCases)
    func aGetWithABodyIsNeverSent(_ style: Style) async throws {
      try await compare(
        server: { _ in [.reply("200 OK")] }, mock: { $0.stub("/a") },
        client: style.client {
          var request = request($0 + "/a", body: "x")
          request.httpMethod = "GET"
          return request
        })
    }

    @Test(arguments: ["data", "file", "stream", "delegate stream"])
    func uploads(_ source: String) async throws {
      let scratch = try Scratch()
      let file = try scratch.file("upload", Data("payload".utf8))
      let calls = try await compare(
        server: { _ in [.reply("201 Created", [], "ok")] },
        mock: {
          $0.stub(.put, "/a").matching(.body(Data("payload".utf8))).statusCode(201).text("ok")
        },
        client: { configuration, base in
          let log = DelegateLog(upload: source == "delegate stream" ? "payload" : nil)
          let session = log.session(configuration)
          var request = request(base + "/a", method: "PUT")
          switch source {
          case "data": session.uploadTask(with: request, from: Data("payload".utf8)).resume()
          case "file": session.uploadTask(with: request, fromFile: file).resume()
          case "delegate stream": session.uploadTask(withStreamedRequest: request).resume()
          default:
            request.httpBodyStream = InputStream(data: Data("payload".utf8))
            session.dataTask(with: request).resume()
          }
          return try await log.completed().joiningData
        })
      #expect(calls.suffix(3) == ["response 201", "data ok", "complete"])
      withExtendedLifetime(scratch) {}
    }

    @Test(arguments: [Style.async, .completionHandler, .delegate], [301, 302, 303, 307, 308])
    func redirects(_ style: Style, _ status: Int) async throws {
      try await compare(
        server: {
          [
            $0.target == "/old"
              ? .reply("\(status) X", ["Location: /new?a=1"]) : .reply("200 OK", [], "new")
          ]
        },
        mock: {
          $0.stub("/old").redirect(to: "/new?a=1", statusCode: status)
          $0.stub("/new").data(Data("new".utf8))
        },
        client: style.client { request($0 + "/old", method: "POST") })
    }

    // Linux's own session keeps the header, and the mock follows Apple's.
    #if !canImport(FoundationNetworking)
      @Test func aRedirectDropsAuthorization() async throws {
        try await compare(
          server: {
            [$0.target == "/old" ? .reply("302 X", ["Location: /new"]) : .reply("200 OK")]
          },
          mock: {
            $0.stub("/old").redirect(to: "/new")
            $0.stub("/new")
          },
          client: Style.async.client {
            request($0 + "/old", headers: ["Authorization": "Bearer a"])
          })
      }
    #endif

    @Test func aRedirectThatTheDelegateDeclines() async throws {
      let calls = try await compare(
        server: { _ in [.reply("302 Found", ["Location: /new"], "moved")] },
        mock: { $0.stub("/old").redirect(to: "/new").text("moved") },
        client: { try await DelegateLog(followsRedirects: false).run(request($1 + "/old"), $0) })
      #expect(calls == ["redirect 302 GET /new", "response 302", "data moved", "complete"])
    }

    @Test func aRedirectLoop() async throws {
      let facts = try await compare(
        server: { _ in [.reply("302 Found", ["Location: /a"])] },
        mock: { $0.stub("/a").redirect(to: "/a") },
        client: Style.async.client { request($0 + "/a") })
      #expect(facts == ["error \(URLError.httpTooManyRedirects.rawValue)"])
    }

    @Test func cookiesAreStoredAndSentAlsoAcrossARedirect() async throws {
      try await compare(
        server: {
          [
            $0.target == "/login"
              ? .reply("302 Found", ["Location: /home", "Set-Cookie: id=7; Path=/"])
              : .reply("200 OK")
          ]
        },
        mock: {
          $0.stub("/*")
          $0.stub("/login").redirect(to: "/home").cookie("id", "7")
        },
        client: { configuration, base in
          let session = URLSession(configuration: configuration)
          await session.send(request(base + "/login"))
          await session.send(request(base + "/later"))
          return configuration.httpCookieStorage?.cookies?.map { "\($0.name)=\($0.value)" } ?? []
        })
    }

    @Test func additionalHeaders() async throws {
      try await compare(
        server: { _ in [.reply("200 OK")] }, mock: { $0.stub("/a") },
        client: { configuration, base in
          configuration.httpAdditionalHeaders = ["X-Client": "app", "Authorization": "session"]
          return await URLSession(configuration: configuration)
            .send(request(base + "/a", headers: ["Authorization": "request"])).facts
        })
    }

    @Test func aChallengeThatIsAnsweredAtTheSecondTry() async throws {
      let calls = try await compare(
        server: {
          let isRight = $0.headers["authorization"] == "Basic YWRhOnJpZ2h0"
          return [
            isRight
              ? .reply("200 OK", [], "in")
              : .reply("401 X", ["WWW-Authenticate: Basic realm=\"Lab\""])
          ]
        },
        mock: {
          $0.stub("/a").requireBasicAuthentication(user: "ada", password: "right", realm: "Lab")
            .text(
              "in"
            ).times(1)
        },
        client: { configuration, base in
          // On Linux the real session also reports each 401 as a response, which the manual lists.
          try await DelegateLog(passwords: ["wrong", "right"]).run(
            request(base + "/a"), configuration
          )
          .filter { $0 != "response 401" }
        })
      #expect(
        calls == ["challenge Lab 0", "challenge Lab 1", "response 200", "data in", "complete"])
    }

    @Test(arguments: Style.allCases)
    func a401ThatIsNoBasicChallenge(_ style: Style) async throws {
      try await compare(
        server: { _ in [.reply("401 X", ["WWW-Authenticate: Bearer realm=a"], "no")] },
        mock: {
          $0.stub("/a").statusCode(401).header("WWW-Authenticate", "Bearer realm=a").data(
            Data("no".utf8))
        },
        client: style.client { request($0 + "/a") })
    }

    @Test func aConnectionThatDropsMidBody() async throws {
      let calls = try await compare(
        // Apple's session holds back the start of plain text, which the manual lists.
        server: { _ in
          let headers = ["Content-Type: application/json", "Content-Length: 6"]
          return [.raw(LoopbackServer.Step.head("200 OK", headers) + "ab")]
        },
        mock: {
          $0.stub("/a").text("abcdef", contentType: "application/json").dropConnection(
            afterBytes: 2)
        },
        client: { configuration, base in
          // The real code depends on the platform, which the manual lists.
          try await DelegateLog().run(request(base + "/a"), configuration).map {
            $0.hasPrefix("error") ? "error" : $0
          }
        })
      #expect(calls == ["response 200", "data ab", "error"])
    }

    @Test func cancellingMidBody() async throws {
      let calls = try await compare(
        server: { _ in
          [
            .raw(LoopbackServer.Step.head("200 OK", ["Content-Type: text/event-stream"]) + "ab"),
            .awaitClose,
          ]
        },
        mock: { $0.stub("/a").text("ab", contentType: "text/event-stream").keepOpen() },
        client: { configuration, base in
          let log = DelegateLog()
          let task = log.session(configuration).dataTask(with: request(base + "/a"))
          task.resume()
          try await log.firstData.awaited()
          task.cancel()
          return try await log.completed()
        })
      #expect(calls == ["response 200", "data ab", "error \(URLError.cancelled.rawValue)"])
    }

    @Test func aServerThatNeverAnswers() async throws {
      let server = try LoopbackServer { _ in [.awaitClose] }
      let (timeline, silent) = (Timeline(), request(server.base + "/a", timeout: 0.05))
      let network = MockNetwork(timeline: timeline)
      network.stub("/a").neverRespond()

      let real = try await DelegateLog().run(silent, .ephemeral)
      let mocked = try await timeline.run {
        try await DelegateLog().run(silent, network.configuration)
      }

      #expect(mocked == real)
      #expect(timeline.elapsed == .milliseconds(50))
      withExtendedLifetime(server) {}
    }
  }
}

extension Reply {
  /// All that a client can see, but for the headers that describe the connection.
  fileprivate var facts: [String] {
    guard let response else { return ["error \(code?.rawValue ?? 0)"] }
    let headers = response.allHeaderFields.map { "\($0): \($1)" }
      .filter { !$0.hasPrefix("Connection") && !$0.hasPrefix("Transfer-Encoding") }
    return headers.sorted() + [
      "\(response.statusCode)", response.url?.absoluteString ?? "", response.mimeType ?? "",
      response.textEncodingName ?? "", "\(response.expectedContentLength)", text,
    ]
  }
}

extension [String] {
  /// Where a real body is cut into pieces is up to the kernel.
  fileprivate var joiningData: [String] {
    reduce(into: []) { calls, call in
      if call.hasPrefix("data "), calls.last?.hasPrefix("data ") == true {
        calls[calls.count - 1] += call.dropFirst(5)
      } else {
        calls.append(call)
      }
    }
  }
}
