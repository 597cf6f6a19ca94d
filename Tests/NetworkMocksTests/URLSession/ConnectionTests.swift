import Foundation
import TestSupport
import Testing

@testable import NetworkMocks

/// Drives the connections against a client of the test's own, which writes down what it is told.
@Suite struct ConnectionTests {
  /// Sendable because `Locked` guards its state.
  final class Client: NSObject, URLProtocolClient, @unchecked Sendable {
    let calls = Locked<[String]>([])
    let end = Wait<[String]>()
    let onRedirect = Locked<(@Sendable () -> Void)?>(nil)

    private func add(_ call: String, isLast: Bool = false) {
      calls.withLock { $0.append(call) }
      if isLast { end.answer(calls.value) }
    }

    func urlProtocol(
      _: URLProtocol, wasRedirectedTo request: URLRequest, redirectResponse: URLResponse
    ) {
      add("redirect \(request.url?.path ?? "")")
      onRedirect.value?()
    }

    func urlProtocol(
      _: URLProtocol, didReceive response: URLResponse, cacheStoragePolicy: URLCache.StoragePolicy
    ) {
      add("response \((response as? HTTPURLResponse)?.statusCode ?? 0)")
    }

    func urlProtocol(_: URLProtocol, didReceive challenge: URLAuthenticationChallenge) {
      add("challenge")
      guard challenge.previousFailureCount == 0 else {
        return challenge.sender?.continueWithoutCredential(for: challenge) ?? ()
      }
      challenge.sender?.use(
        URLCredential(user: "ada", password: "pw", persistence: .none), for: challenge)
    }

    func urlProtocol(_: URLProtocol, didLoad data: Data) {
      add("data \(String(decoding: data, as: UTF8.self))")
    }
    func urlProtocolDidFinishLoading(_: URLProtocol) { add("finish", isLast: true) }
    func urlProtocol(_: URLProtocol, didFailWithError error: any Error) {
      add("fail", isLast: true)
    }
    func urlProtocol(_: URLProtocol, cachedResponseIsValid: CachedURLResponse) {}
    func urlProtocol(_: URLProtocol, didCancel: URLAuthenticationChallenge) {}
  }

  let network = MockNetwork()
  let client = Client()
  let queue = DispatchQueue(label: "client")

  @discardableResult
  private func startDirect(
    _ request: URLRequest, on other: MockNetwork? = nil, followsRedirects: Bool = false
  ) -> DirectConnection {
    let network = other ?? network
    let loader = MockURLProtocol(request: request, cachedResponse: nil, client: client)
    let connection = DirectConnection(loader, route: Route(server: network.server)) { [queue] in
      queue.async(execute: $0)
    }
    if followsRedirects { client.onRedirect.replace(with: { connection.stop() }) }
    Exchange(server: network.server, connection: connection).start()
    return connection
  }

  @Test func directlyEachChunkIsPassedOnAndTheStreamIsRead() async throws {
    network.stub("/a").chunks([Data("a".utf8), Data("b".utf8)])
    var upload = request("/a", method: "POST")
    upload.httpBodyStream = InputStream(data: Data("up".utf8))
    startDirect(upload).resume()
    #expect(try await client.end.awaited() == ["response 200", "data a", "data b", "finish"])
    #expect(network.requests.map(\.bodyText) == ["up"])
  }

  @Test func directlyARedirectThatTheSessionFollowsIsNeitherAnsweredNorCancelled() async {
    let timeline = Timeline()
    let network = MockNetwork(timeline: timeline)
    network.stub("/old").redirect(to: "/new").delay(.seconds(1))
    startDirect(request("/old"), on: network, followsRedirects: true)

    await timeline.advance(by: .seconds(2))

    #expect(client.calls.value == ["redirect /new"])
    #expect(network.cancelledRequests.isEmpty)
    #expect(
      timeline.transcript.entries.last?.text == "GET https://example.com/old redirected by 302")
    network.goOffline()
    #expect(timeline.transcript.entries.last?.text == "went offline")
  }

  @Test func directlyARedirectThatTheSessionDeclinesIsAnswered() async throws {
    network.stub("/old").redirect(to: "/new")
    startDirect(request("/old"))
    #expect(try await client.end.awaited() == ["redirect /new", "response 302", "finish"])
  }

  @Test(arguments: [("pw", ["response 200"]), ("other", ["challenge", "response 401"])])
  func directlyAChallengeGoesThroughItsSender(_ password: String, _ calls: [String]) async throws {
    network.stub("/a").requireBasicAuthentication(user: "ada", password: password)
    startDirect(request("/a"))
    #expect(try await client.end.awaited() == ["challenge"] + calls + ["finish"])
  }

  @Test func directlyCookiesAreAdded() async throws {
    network.stub("/login").cookie("id", "7")
    network.stub("/a").matching(.header("Cookie", "id=7")).fail(.offline)
    await network.get("/login")
    startDirect(request("/a"))
    #expect(try await client.end.awaited() == ["fail"])
  }

  @Test func directlyNothingFollowsAStop() {
    let hold = network.stub("/a").hold()
    let connection = startDirect(request("/a"))
    connection.stop()
    hold.release()
    connection.deliver([.end])
    #expect(queue.sync { client.calls.value } == [])
    #expect(network.cancelledRequests.count == 1)
  }

  @Test func aStreamPastTheLimitIsRefused() async throws {
    let outcome = Wait<Result<URLRequest, URLError>>()
    request("/a").readBody(from: InputStream(data: Data(count: 9)), limit: 8) {
      outcome.answer($0)
    }
    #expect(try await outcome.awaited() == .failure(URLError(.dataLengthExceedsMaximum)))
  }

  #if canImport(FoundationNetworking)
    @Test func withoutASessionChunksAreJoinedAndRedirectsFollowed() async throws {
      network.stub("/old").redirect(to: "/new")
      network.stub("/new").chunks([Data("a".utf8), Data("b".utf8)])
      let loader = MockURLProtocol(request: request("/old"), cachedResponse: nil, client: client)
      let connection = EmulatedConnection(loader, route: Route(server: nil))
      Exchange(server: network.server, connection: connection).start()
      #expect(try await client.end.awaited() == ["response 200", "data ab", "finish"])
    }

    @Test func aTaskThatIsBeingCancelledIsNotCompletedASecondTime() {
      // The task stays in that state until its handler has run.
      let handlers = OperationQueue()
      handlers.isSuspended = true
      defer { handlers.isSuspended = false }
      let session = URLSession(
        configuration: network.configuration, delegate: nil, delegateQueue: handlers)
      let task = session.dataTask(with: request("/a")) { _, _, _ in }
      task.cancel()
      let loader = MockURLProtocol(task: task, cachedResponse: nil, client: client)
      let connection = EmulatedConnection(loader, route: Route(server: nil))

      connection.deliver([.end, .failure(URLError(.timedOut))])

      #expect(connection.internals.workQueue?.sync { client.calls.value } == [])
    }

    @Test func aDetailThatFoundationLacksIsNamedAndNothingIsSent() {
      let loader = MockURLProtocol(request: request("/a"), cachedResponse: nil, client: client)
      let connection = EmulatedConnection(loader, route: Route(server: nil), missing: ["knownBody"])

      #expect(
        connection.refusal == "This toolchain's Foundation lacks what MockNetwork needs on Linux: "
          + "knownBody. Update Understudy, or use MockURLSession.")
      connection.refuse(with: URLError(.unsupportedURL))
      #expect(client.calls.value == ["fail"])
    }
  #endif
}
