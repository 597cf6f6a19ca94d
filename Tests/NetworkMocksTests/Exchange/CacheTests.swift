import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct CacheTests {
  private let timeline = Timeline()
  private let network: MockNetwork
  private let cache = URLCache(memoryCapacity: 1_000_000, diskCapacity: 0, diskPath: nil)

  init() {
    network = MockNetwork(timeline: timeline)
    network.urlCache = cache
  }

  /// A stub whose body counts the requests that it has answered.
  private func stubCounter(_ headers: [String: String]) {
    let count = Locked(0)
    network.stub("*").headers(headers).respond { _, _ in
      MockResponse().text("\(count.replace(with: count.value + 1) + 1)")
    }
  }

  private func load(
    _ address: String = "/a", _ policy: URLRequest.CachePolicy = .useProtocolCachePolicy,
    headers: [String: String] = [:]
  ) async -> String {
    var request = request(address, headers: headers)
    request.cachePolicy = policy
    let reply = await network.send(request)
    return reply.code == .resourceUnavailable ? "unavailable" : reply.text
  }

  @Test func aNetworkStartsWithNoCache() async {
    network.urlCache = MockNetwork().urlCache
    stubCounter(["Cache-Control": "max-age=60"])
    #expect(
      await [load(), load(), load("/a", .returnCacheDataDontLoad)] == ["1", "2", "unavailable"])
    network.expectRequest("/a", count: 2)
  }

  @Test(arguments: [
    ["Cache-Control": "max-age=60"], ["Cache-Control": #"Private, MAX-AGE="60", s-maxage=1"#],
    ["Cache-Control": "max-age=90", "Age": "30"],
    ["Cache-Control": "max-age=70", "Date": "Tue, 31 Dec 2024 23:59:50 GMT"],
    ["Cache-Control": "max-age=60", "Expires": "0"], ["Expires": "Wed, 01 Jan 2025 00:01:00 GMT"],
    ["Expires": "Fri, 01 Jan 2100 00:01:00 GMT", "Date": "Fri, 01 Jan 2100 00:00:00 GMT"],
  ])
  func aResponseIsFreshForTheTimeThatItStates(headers: [String: String]) async {
    stubCounter(headers)
    #expect(await load() == "1")
    await timeline.advance(by: .milliseconds(59_999))
    #expect(await load() == "1" && network.requests.count == 1)
    await timeline.advance(by: .milliseconds(1))
    #expect(await load() == "2")
  }

  @Test(arguments: [
    [:], ["Cache-Control": "max-age=0"], ["Cache-Control": "max-age=1e3"], ["Expires": "0"],
    ["Cache-Control": "no-cache, max-age=60"], ["Cache-Control": "max-age=60, no-store"],
    ["Cache-Control": "max-age=60", "Vary": "Accept, *"],
  ])
  func otherResponsesAreLoadedAgain(headers: [String: String]) async {
    stubCounter(headers)
    #expect(await [load(), load()] == ["1", "2"])
  }

  @Test func aHitShowsInTheTranscriptAndWorksOffline() async {
    stubCounter(["Cache-Control": "max-age=60"])
    _ = await load()
    network.goOffline()
    #expect(await load() == "1")
    #expect(
      timeline.transcript.entries.map(\.text) == [
        "GET https://example.com/a sent", "GET https://example.com/a answered 200", "went offline",
        "GET https://example.com/a answered 200 from the cache",
      ])
  }

  @Test func a304ConfirmsAndRenewsTheStoredResponse() async {
    let modified = "Mon, 01 Jan 2024 00:00:00 GMT"
    network.stub("/a").text("old").headers(["ETag": #""v1""#, "Last-Modified": modified])
    network.stub("/a").matching(
      .header("If-None-Match", #""v1""#), .header("If-Modified-Since", modified)
    )
    .statusCode(304).header("Cache-Control", "max-age=60").times(1)
    _ = await load()

    let reply = await network.get("/a")
    #expect(
      reply.status == 200 && reply.text == "old" && reply.header("Cache-Control") == "max-age=60")
    #expect(await load() == "old" && network.requests.count == 2)

    await timeline.advance(by: .seconds(60))
    network.stub("/a").text("new")
    #expect(await [load(), load("/a", .returnCacheDataDontLoad)] == ["new", "new"])
  }

  @Test func theAppsOwnValidatorGetsIts304() async {
    network.stub("/a").text("a").header("ETag", "1").then().statusCode(304)
    _ = await load()
    #expect(await network.send(request("/a", headers: ["If-None-Match": "0"])).status == 304)
    #expect(network.requests.last?.value(forHTTPHeaderField: "If-None-Match") == "0")
  }

  @Test func aRedirectDoesNotCarryTheCachesConditions() async {
    network.stub("/a").header("ETag", "1").then().redirect(to: "/b")
    network.stub("/b")
    _ = await [load(), load()]
    #expect(
      network.requests.map { $0.value(forHTTPHeaderField: "If-None-Match") } == [nil, "1", nil])
  }

  @Test func aResponseServesOnlyItsVariant() async {
    stubCounter(["Cache-Control": "max-age=60", "Vary": "accept-language"])
    let (english, german) = (["Accept-Language": "en"], ["Accept-Language": "de"])
    #expect(
      await [load(headers: english), load(headers: english), load(headers: german), load()]
        == ["1", "1", "2", "3"])
  }

  @Test(arguments: [false, true])
  func eachQueryHasItsOwnResponseUntilTheAppRemovesIt(isStandIn: Bool) async {
    let cache = isStandIn ? .inMemory() : cache
    network.urlCache = cache
    stubCounter(["Cache-Control": "max-age=60"])
    #expect(
      await [load("/a?p=1"), load("/a?p=2"), load("/a"), load("/a?p=1"), load("/a?p=2#top")]
        == ["1", "2", "3", "1", "2"])
    cache.removeCachedResponse(for: request("/a?p=1"))
    #expect(await [load("/a?p=3"), load("/a?p=1")] == ["4", "5"])
    cache.removeAllCachedResponses()
    #expect(await load("/a?p=3") == "6" && cache.currentMemoryUsage > 0)
    cache.removeCachedResponses(since: .distantPast)
    #expect(await load("/a?p=3") == "7")
  }

  @Test(arguments: [
    ("PUT", 204, true), ("POST", 303, true), ("DELETE", 500, false), ("HEAD", 200, false),
  ])
  func anUnsafeMethodThatSucceedsInvalidates(method: String, status: Int, invalidates: Bool) async {
    stubCounter(["Cache-Control": "max-age=60"])
    network.stub(HTTPMethod(method), "/a").statusCode(status).header("Content-Location", "/b")
    _ = await [load("/a"), load("/b"), load("/c")]
    await network.send(request("/a", method: method))
    #expect(
      await [load("/a"), load("/b"), load("/c")]
        == (invalidates ? ["4", "5", "3"] : ["1", "2", "3"]))
  }

  @Test func theRequestsPolicyAndHeadersDecide() async {
    stubCounter(["Cache-Control": "max-age=60"])
    #expect(await load("/a", .returnCacheDataDontLoad) == "unavailable")
    #expect(await [load(), load("/a", .reloadIgnoringLocalCacheData), load()] == ["1", "2", "2"])
    #expect(await load("/a", .reloadRevalidatingCacheData) == "3")
    #expect(await load(headers: ["Cache-Control": "no-cache"]) == "4")
    #expect(await load(headers: ["Cache-Control": "min-fresh=61"]) == "5")
    #expect(
      await [load(headers: ["Range": "bytes=0-", "Cache-Control": "no-store"]), load()] == [
        "6", "5",
      ])
    await timeline.advance(by: .seconds(3600))
    #expect(
      await [load("/a", .returnCacheDataElseLoad), load("/a", .returnCacheDataDontLoad)] == [
        "5", "5",
      ])
    #expect(await [load(headers: ["Cache-Control": "max-stale"]), load()] == ["5", "7"])
  }

  @Test func aBodyIsStoredOnlyWhenItIsWhole() async throws {
    network.stub("/a").header("Cache-Control", "max-age=60").text("cut").dropConnection()
      .then().header("Cache-Control", "max-age=60").header("Content-Encoding", "gzip")
      .chunks([Zipped.gzip.prefix(12), Data(Zipped.gzip.dropFirst(12))], every: .seconds(1))
    #expect(await network.get("/a").code == .networkConnectionLost)
    #expect(try await timeline.run { await [load(), load()] } == [Zipped.text, Zipped.text])
    #expect(network.requests.count == 2 && timeline.elapsed == .seconds(2))
  }

  @Test func aHitFollowsItsRedirectAndSetsNoCookie() async {
    network.stub("/a").redirect(to: "/b", statusCode: 301).header("Cache-Control", "max-age=60")
      .cookie("id", "1")
    network.stub("/b").text("b")
    _ = await load()
    for cookie in network.cookieStorage?.cookies ?? [] {
      network.cookieStorage?.deleteCookie(cookie)
    }
    #expect(await load() == "b" && network.cookieStorage?.cookies == [])
    #expect(network.requests.map(\.url?.path) == ["/a", "/b", "/b"])
  }

  @Test func whatTheAppStoredIsUsedAndAges() async throws {
    stubCounter([:])
    let head = try #require(
      HTTPURLResponse(
        url: url("/a"), statusCode: 200, httpVersion: nil,
        headerFields: ["Cache-Control": "max-age=60"]))
    cache.storeCachedResponse(
      CachedURLResponse(response: head, data: Data("own".utf8)), for: request("/a"))
    #expect(await load() == "own")
    await timeline.advance(by: .seconds(60))
    #expect(await load() == "1")
    #expect(cache.cachedResponse(for: request("/a"))?.data == Data("1".utf8))
  }

  @Test(arguments: [false, true]) func aFullCacheEvicts(isStandIn: Bool) async {
    if isStandIn { network.urlCache = .inMemory() }
    network.urlCache?.memoryCapacity = 2_500
    stubCounter([:])
    for address in ["/a", "/a", "/b", "/c", "/d", "/e", "/f"] { _ = await load(address) }
    #expect(
      await [load("/a", .returnCacheDataDontLoad), load("/f", .returnCacheDataDontLoad)] == [
        "unavailable", "7",
      ])
  }

  @Test func aReplayedResponseIsAsFreshAsItWas() async throws {
    let headers =
      #""headers":[{"name":"Cache-Control","value":"max-age=60"},"#
      + #"{"name":"Date","value":"Fri, 01 Mar 2024 10:00:00 GMT"}]"#
    let network = try replaying(harEntry(response: headers))
    network.urlCache = cache
    for _ in 1...2 { await network.get("/a") }
    network.expectRequest("/a", count: 1)
  }

  #if canImport(FoundationNetworking)
    @Test func aSessionsOwnCacheAndPolicyCount() async {
      stubCounter([:])
      let configuration = network.configuration
      configuration.urlCache = .inMemory()
      configuration.requestCachePolicy = .returnCacheDataElseLoad
      let session = URLSession(configuration: configuration)
      #expect(
        await [session.send(request("/a")).text, session.send(request("/a")).text] == ["1", "1"])
      #expect(cache.cachedResponse(for: request("/a")) == nil)
    }

    @Test func aRequestOfASessionWithItsOwnCacheCountsOnceItIsResumed() {
      network.stub("*")
      let configuration = network.configuration
      configuration.urlCache = cache
      let session = URLSession(configuration: configuration)
      for count in 1...20 {
        session.dataTask(with: url("/\(count)")).resume()
        #expect(network.requests.count == count)
      }
    }

    @Test func testsDoNotShareTheProcesssCache() async {
      for text in ["first", "second"] {
        let network = MockNetwork()
        network.stub("/shared").text(text).header("Cache-Control", "max-age=60")
        let configuration = network.configuration
        configuration.urlCache = .shared
        let session = URLSession(configuration: configuration)
        for _ in 1...2 { #expect(await session.send(request("/shared")).text == text) }
        network.expectRequest("/shared", count: 1)
      }
      #expect(URLCache.shared.cachedResponse(for: request("/shared")) == nil)
    }
  #endif
}
