import Foundation
import NetworkMocks
import Testing

@Suite struct ChainingTests {
  let network = MockNetwork()

  @Test func aComputedResponseTakesTheStubsStatusAndEnding() async {
    network.stub("/a").respond { _, _ in MockResponse() }.statusCode(500)
    network.stub("/b").respond { _, _ in MockResponse().statusCode(404) }.statusCode(500)
    network.stub("/c").respond { _, _ in MockResponse().text("ab") }.dropConnection()
    #expect(await network.get("/a").status == 500)
    #expect(await network.get("/b").status == 404)
    #expect(await network.get("/c").code == .networkConnectionLost)
  }

  @Test func aFailureKeepsTheHeadersBeforeIt() async {
    network.stub("/a").header("Retry-After", "30").fail(.tooManyRequests)
    #expect(await network.get("/a").header("Retry-After") == "30")
  }

  @Test func aCookieDoesNotFollowARedirectOutOfItsPath() async {
    network.stub("*").header("Set-Cookie", "p=1; Path=/admin")
    network.stub("/admin/x").redirect(to: "/public")
    await network.get("/admin/login")
    await network.get("/admin/x")
    #expect(network.requests.map { $0.value(forHTTPHeaderField: "Cookie") } == [nil, "p=1", nil])
  }
}
