import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite(.enabled(if: sharedFile("har") != nil)) struct PublicHARTests {
  private func network(_ name: String) throws -> MockNetwork {
    let network = MockNetwork()
    try network.replay(har: #require(sharedFile("har/\(name).har")))
    return network
  }

  /// `JSONSerialization` is the independent reader here.
  @Test(arguments: [
    "charles", "chrome", "error_log", "firefox", "head-content-length", "incomplete_log",
    "successful_log", "with-bom",
  ])
  func everyEntryReplays(_ name: String) async throws {
    let data = try Data(contentsOf: #require(sharedFile("har/\(name).har"))).drop { $0 >= 0x80 }
    let root = try JSONSerialization.jsonObject(with: data) as? [String: [String: Any]]
    let network = try network(name)
    for entry in try #require(root?["log"]?["entries"] as? [[String: Any]]) {
      let sent = try #require(entry["request"] as? [String: Any])
      let response = try #require(entry["response"] as? [String: Any])
      let content = response["content"] as? [String: Any]
      let text = content?["text"] as? String ?? ""
      let status = try #require(response["status"] as? Int)
      guard content?["comment"] == nil else { continue }

      let reply = await network.send(
        request(try #require(sent["url"] as? String), method: sent["method"] as? String ?? ""))

      #expect(reply.status == (status == 0 ? nil : status == 304 ? 200 : status))
      #expect((reply.code != nil) == (status == 0))
      #expect(
        reply.data
          == (content?["encoding"] as? String == "base64"
            ? Data(base64Encoded: text) : Data(text.utf8)))
      #expect(reply.header("Content-Encoding") == nil)
    }
  }

  @Test func aBodyThatFirefoxLeftOutFailsItsRequest() async throws {
    let logo = "https://mitmproxy.org/logo-navbar.png"
    let found = try await failures { try await network("firefox").get(logo) }
    #expect(found.headlines == ["GET \(logo) cannot be replayed."])
  }

  @Test func charlesWritesNoQueryAsAnEqualsSign() async throws {
    #expect(try await network("charles").get("https://mitmproxy.org/").data.count == 23_866)
  }

  @Test func aHeadResponseKeepsItsLength() async throws {
    let text = try String(
      contentsOf: #require(sharedFile("har/head-content-length.har")), encoding: .utf8)
    let address = try #require(text.split(separator: "\"").first { $0.hasPrefix("https://files") })
    let reply = try await network("head-content-length").send(
      request(String(address), method: "HEAD"))
    #expect(reply.data.isEmpty && reply.response?.expectedContentLength ?? 0 > 0)
  }
}
