import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct CookieTests {
  private let timeline = Timeline()
  private let network: MockNetwork

  init() {
    network = MockNetwork(timeline: timeline)
    network.stub("*")
  }

  private func set(_ header: String, at address: String = "/set") async {
    network.stub(url(address)).header("Set-Cookie", header).times(1)
    await network.get(address)
  }

  private func sent(to address: String = "/") async -> String? {
    await network.get(address)
    return network.requests.last?.value(forHTTPHeaderField: "Cookie")
  }

  @Test(arguments: [
    "id=; Max-Age=0", "id=x; Max-Age=-1", "id=x; expires=Thu, 01 Jan 1970 00:00:00 GMT",
    "id=x; Expires=Fri, 01 Jan 2100 00:00:00 GMT; Max-Age=0",
  ])
  func aLogoutDeletes(header: String) async {
    await set("id=1")
    #expect(await sent() == "id=1")
    await set(header)
    #expect(await sent() == nil && network.cookieStorage?.cookies == [])
  }

  @Test(arguments: ["Max-Age=60", "Expires=Wed, 01 Jan 2025 00:01:00 GMT"])
  func aCookieExpiresOnTheTimeline(age: String) async {
    await set("id=1; \(age)")
    await timeline.advance(by: .seconds(59))
    #expect(await sent() == "id=1")
    await timeline.advance(by: .seconds(1))
    #expect(await sent() == nil)
  }

  @Test func eachCookieOfAJoinedHeaderIsStored() async {
    let network = MockNetwork()
    let joined = "a=1; Expires=Fri, 01 Jan 2100 00:00:00 GMT, b=2,3; Path=/, c=4"
    network.requestHandler = { _ in
      let response = HTTPURLResponse(
        url: url("/"), statusCode: 200, httpVersion: nil, headerFields: ["Set-Cookie": joined])
      return (try #require(response), Data())
    }
    for _ in 1...2 { await network.get("/") }
    #expect(network.requests.last?.value(forHTTPHeaderField: "Cookie") == "a=1; b=2,3; c=4")
  }

  @Test(arguments: ["1e1", "+10", "10.0", "0x10", "-", ""])
  func aMaxAgeThatIsNoWholeNumberIsIgnored(age: String) async {
    await set("id=1; Max-Age=\(age)")
    await timeline.advance(by: .seconds(60))
    #expect(await sent() == "id=1")
  }

  @Test(arguments: [
    ("example.com", "com", false), ("shop.co.uk", ".co.uk", false), ("10.0.0.1", "0.0.1", false),
    ("localhost", "localhost", true), ("10.0.0.1", "10.0.0.1", true),
    ("www.shop.co.uk", "shop.co.uk", true), ("shop.com.tr", "com.tr", false),
    ("www.bund.de", "bund.de", true),
  ])
  func noHostSetsACookieForOthers(host: String, domain: String, isStored: Bool) async {
    await set("id=1; Domain=\(domain)", at: "https://\(host)/set")
    #expect(network.cookieStorage?.cookies?.count == (isStored ? 1 : 0))
  }

  @Test func pathsDomainsAndOrder() async {
    await set("z=1")
    await set("a=2; Domain=example.com")
    await set("deep=3", at: "/api/login")
    await set("foreign=4; Domain=example.org")
    #expect(await sent(to: "/api/me") == "deep=3; z=1; a=2")
    #expect(await sent(to: "/apix") == "z=1; a=2")
    #expect(await sent(to: "https://www.example.com/") == "a=2")
    #expect(await sent(to: "https://example.org/") == nil)
  }

  @Test(arguments: [
    #""headers":[{"name":"Set-Cookie","value":"id=1; Expires=Sat, 02 Mar 2024 10:00:00 GMT"}]"#,
    #""cookies":[{"name":"id","value":"1","expires":"2024-03-02T10:00:00.000Z"}]"#,
  ])
  func aReplayedCookieIsAsValidAsItWas(fields: String) async throws {
    let text = #"""
      {"log":{"entries":[{"startedDateTime":"2024-03-01T10:00:00Z",
      "request":{"method":"GET","url":"https://example.com/login"},"response":{"status":200,\#(fields)}}]}}
      """#
    let scratch = try Scratch()
    try network.replay(har: scratch.file("a.har", Data(text.utf8)))
    await network.get("/login")
    await timeline.advance(by: .seconds(86_399))
    #expect(await sent() == "id=1")
    await timeline.advance(by: .seconds(1))
    #expect(await sent() == nil)
    withExtendedLifetime(scratch) {}
  }
}

extension RealTraffic {
  @Test static func eachCookieOfARealServerIsStored() async throws {
    let server = try LoopbackServer { _ in
      [.reply("200 OK", ["Set-Cookie: a=1", "Set-Cookie: b=2"])]
    }
    let network = MockNetwork()
    network.passThrough(hosts: [server.host])
    for _ in 1...2 { await network.get(server.base) }
    #expect(server.requests.last?.headers["cookie"] == "a=1; b=2")
  }
}
