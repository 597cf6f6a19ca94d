import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct ReplayMatchingTests {
  @Test func aPartAnswersOnlyItsOwnRange() async throws {
    func part(_ range: String) -> String {
      harEntry(request: header("range", range), status: "206", response: content(range))
    }
    let network = try replaying(
      part("bytes=0-3"), part("bytes=4-7"), harEntry(response: content("whole")))
    #expect(await network.send(request("/a", headers: ["Range": "bytes=4-7"])).text == "bytes=4-7")
    #expect(await network.send(request("/a", headers: ["Range": "bytes=8-"])).text == "whole")
    #expect(await network.get("/a").text == "whole")
  }

  @Test func ignoredQueryItemsMakeRepeats() async throws {
    let found = try await failures {
      let network = try replaying(
        harEntry("/a?p=1&nonce=1", response: content("1")),
        harEntry("/a?p=1&nonce=2", response: content("2")),
        matching: .standard.ignoringQuery("nonce"))
      #expect(await network.get("/a?nonce=9&p=1").text == "1")
      #expect(await network.get("/a?p=1").text == "2")
      await network.get("/a?p=1&q=2")
    }
    #expect(found.headlines == ["No stub matches GET https://example.com/a?p=1&q=2."])
    let anyQuery = try replaying(harEntry("/a?p=1"), matching: .standard.ignoringQuery())
    #expect(await anyQuery.get("/a?q=2").status == 200)
  }

  @Test func namedHeadersAreCompared() async throws {
    let network = try replaying(
      harEntry(request: header("accept-language", "de"), response: content("Hallo")),
      harEntry(request: header("Authorization", "Bearer REDACTED"), response: content("Ada")),
      harEntry(response: content("Hello")),
      matching: .standard.comparingHeaders("Accept-Language", "Authorization"))
    #expect(await network.get("/a").text == "Hello")
    #expect(await network.send(request("/a", headers: ["Authorization": "Bearer a"])).text == "Ada")
    #expect(await network.send(request("/a", headers: ["Accept-Language": "de"])).text == "Hallo")
    #expect(throws: HARError.self) {
      try replaying(harEntry(), matching: .standard.comparingHeaders("a b"))
    }
  }

  @Test func aClosureDecides() async throws {
    let found = try await failures {
      let network = try replaying(
        harEntry("/v1/a", response: content("1")), harEntry("/v1/b"),
        harEntry("/v2/a", response: content("2")),
        matching: .custom { $0.url?.lastPathComponent == $1.url?.lastPathComponent })
      #expect(await [network.get("/a").text, network.get("/v3/a").text] == ["1", "2"])
      await network.get("/c")
    }
    #expect(found.map { $0.message.contains("accepts none of the file's entries.") } == [true])
  }

  @Test func aBatchGetsOnlyTheEntryOfThatBatch() async throws {
    let (one, batch) = (
      #"{"operationName":"A"}"#, #"[{"operationName":"A"},{"operationName":"B"}]"#
    )
    let found = try await failures {
      let network = try replaying(
        harEntry(method: "POST", request: posting(batch), response: content("batch")),
        harEntry(method: "POST", request: posting(one), response: content("one")))
      #expect(await network.send(request("/a", body: batch)).text == "batch")
      await network.send(request("/a", body: "[\(one)]"))
    }
    #expect(found.headlines == ["No stub matches POST https://example.com/a."])
  }
}
