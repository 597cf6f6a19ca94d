import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct APIRequestLoaderTests {
  struct NameRequest: APIRequest {
    func makeRequest(from id: Int) throws -> URLRequest {
      guard id > 0 else { throw URLError(.badURL) }
      return request("/names/\(id)")
    }

    func parseResponse(data: Data) throws -> [String] {
      try JSONDecoder().decode([String].self, from: data)
    }
  }

  let network = MockNetwork()

  init() {
    network.stub("/names/1").json(["Ada"])
    network.stub("/names/2").statusCode(404).text("gone")
    network.stub("/names/3").text("<html>")
    network.stub("/names/4").fail(.offline)
  }

  @Test(arguments: [true, false])
  func eachStepGivesItsOwnError(_ usesHandler: Bool) async throws {
    let loader = APIRequestLoader(apiRequest: NameRequest(), urlSession: network.session)
    func load(_ id: Int) async throws -> [String] {
      guard usesHandler else { return try await loader.load(id) }
      return try await withCheckedThrowingContinuation { done in
        loader.load(id) { done.resume(with: $0) }
      }
    }
    #expect(try await load(1) == ["Ada"])
    await #expect(throws: URLError(.badURL)) { try await load(0) }
    await #expect(throws: HTTPStatusError(statusCode: 404, body: Data("gone".utf8))) {
      try await load(2)
    }
    await #expect(throws: DecodingError.self) { try await load(3) }
    await #expect(throws: URLError.self) { try await load(4) }
  }

  @Test @MainActor func neitherTheRequestNorItsValuesNeedBeSendable() async throws {
    final class Box { var count = 0 }
    final class Lenient: APIRequest {
      func makeRequest(from data: Box) -> URLRequest { request("/names/2") }
      func validate(_ response: URLResponse, data: Data) {}
      func parseResponse(data: Data) -> Box {
        let box = Box()
        box.count = data.count
        return box
      }
    }
    let (lenient, input) = (Lenient(), Box())
    let output = try await APIRequestLoader(apiRequest: lenient, urlSession: network.session).load(
      input)
    #expect(output.count == 4 && input.count == 0)
  }

  @Test func aStatusErrorDescribesItself() {
    #expect(
      HTTPStatusError(statusCode: 500).localizedDescription
        == "The server answered with status 500.")
  }
}
