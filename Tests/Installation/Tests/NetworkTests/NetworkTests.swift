import Foundation
import NetworkMocks
import Testing

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

#if MAIN_ACTOR
  @MainActor
#endif
@Suite struct NetworkTests {
  struct TextRequest: APIRequest {
    func makeRequest(from address: String) throws -> URLRequest {
      URLRequest(url: try #require(URL(string: address)))
    }

    func parseResponse(data: Data) throws -> String { String(decoding: data, as: UTF8.self) }
  }

  @Test func chainedStubs() async throws {
    let timeline = Timeline()
    let network = MockNetwork(timeline: timeline)
    network.stub("example.com").json(["ok": true]).delay(.milliseconds(500)).statusCode(400)
    network.stub(.get, "https://api.example.com/users/:id").header("ETag", "1").text("hello")
    network.stub(.post, "https://api.example.com/login").fail(URLError(.timedOut)).times(2)
    network.stub(.get, "https://example.com/new").data(Data("moved".utf8))
    network.stub(.get, "https://example.com/old").redirect(to: "https://example.com/new")

    let loader = APIRequestLoader(apiRequest: TextRequest(), urlSession: network.session)
    #expect(try await loader.load("https://api.example.com/users/1") == "hello")
    #expect(try await loader.load("https://example.com/old") == "moved")
    let url = try #require(URL(string: "https://example.com/other"))
    let (_, response) = try await timeline.run { try await network.session.data(from: url) }
    #expect((response as? HTTPURLResponse)?.statusCode == 400)
    #expect(timeline.elapsed == .milliseconds(500) && network.requests.count == 4)
  }

  @Test func requestHandler() async throws {
    let network = MockNetwork()
    let url = try #require(URL(string: "https://example.com/"))
    let response = try #require(
      HTTPURLResponse(url: url, statusCode: 200, httpVersion: nil, headerFields: nil))
    let data = Data("handled".utf8)
    network.requestHandler = { request in (response, data) }
    #expect(try await URLSession(configuration: network.configuration).data(from: url).0 == data)
  }
}
