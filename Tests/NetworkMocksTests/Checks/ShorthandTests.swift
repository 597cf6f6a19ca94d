import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct ShorthandTests {
  let star = url("/a*")
  let other = url("/ab")

  @Test func aURLOrNoMethodWillDo() async throws {
    let network = MockNetwork()
    network.stub(other).fail(.notConnectedToInternet)
    network.stub(star).chunks(["a\n", "b\n"])

    #expect(await network.get("/a*").text == "a\nb\n")
    #expect(await network.get("/ab").code == .notConnectedToInternet)
    #expect(try await network.nextRequest("/ab").url == other)
    #expect(try await network.nextRequest(.get, star).url == star)
    #expect(network.expectRequest(.get, star).count == 1)
    #expect(network.expectRequest(star, count: 1...).count == 1)
    #expect(network.expectRequest("/a*", count: 2).count == 2)
    await network.get("/a*")
    #expect(try await network.nextRequest(star).url == star)
  }

  @Test func eachCanFail() async {
    let found = await failures {
      let network = MockNetwork()
      network.stub("*")
      await network.get("/ab")
      network.expectRequest("/x")
      network.expectRequest(.get, star)
      network.expectNoRequest("/ab")
      network.expectNoRequest(other)
      network.expectNoRequest(.get, other)
      network.expectNoRequest(.put, other)
    }
    #expect(
      found.headlines == [
        "Expected 1 request for /x, but there was none.",
        "Expected 1 request for GET https://example.com/a%2A, but there was none.",
        "Expected no request for /ab, but there was 1.",
        "Expected no request for https://example.com/ab, but there was 1.",
        "Expected no request for GET https://example.com/ab, but there was 1.",
      ])
  }
}
