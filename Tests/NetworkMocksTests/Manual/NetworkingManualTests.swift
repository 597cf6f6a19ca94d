import Foundation
import NetworkMocks
import TestSupport
import Testing

/// The examples of the article on networking.
@Suite struct NetworkingManualTests {
  struct UserClient {
    let session: URLSession

    func name(of id: Int) async throws -> String {
      try await APIRequestLoader(apiRequest: NameRequest(), urlSession: session).load(id)
    }
  }

  struct NameRequest: APIRequest {
    func makeRequest(from id: Int) throws -> URLRequest {
      URLRequest(url: URL(string: "https://api.example.com/users/\(id)")!)
    }

    func parseResponse(data: Data) throws -> String {
      try JSONDecoder().decode([String: String].self, from: data)["name"] ?? ""
    }
  }

  @Test func loadsTheName() async throws {
    let network = MockNetwork()
    network.stub(.get, "https://api.example.com/users/:id").json(["name": "Ada"])

    let name = try await UserClient(session: network.session).name(of: 7)

    #expect(name == "Ada")
    network.expectRequest(.get, "/users/7")
  }

  @Test func matchingAndAnswering() async {
    let network = MockNetwork()
    network.stub(.post, "/orders")
      .matching(.header("Authorization"), .json(["item": ["id": 7]]))
      .statusCode(201)
    network.stub("/status").fail(.offline).times(2).then().json(["ok": true])
    network.stub(.get, "/users/:id").respond { request, parameters in
      MockResponse().json(["name": "User \(parameters["id"] ?? "")"])
    }

    let order = request("/orders", headers: ["Authorization": "x"], body: #"{"item":{"id":7}}"#)
    #expect(await network.send(order).status == 201)
    #expect(await network.get("/status").code == .notConnectedToInternet)
    #expect(await network.get("/users/3").text == #"{"name":"User 3"}"#)
  }

  @Test func aTimeout() async {
    let timeline = Timeline()
    let network = MockNetwork(timeline: timeline)
    network.stub("api.example.com").neverRespond()

    await #expect(throws: URLError.self) {
      try await timeline.run { try await UserClient(session: network.session).name(of: 7) }
    }
    #expect(timeline.elapsed == .seconds(60))
  }

  @Test func holding() async throws {
    let network = MockNetwork()
    let hold = network.stub("/users/7").json(["name": "Ada"]).hold()
    async let name = UserClient(session: network.session).name(of: 7)

    try await network.nextRequest()  // Check the loading state here.
    hold.release()

    #expect(try await name == "Ada")
  }

  @Test(arguments: NetworkFailure.allCases)
  func everyFailureThrows(_ failure: NetworkFailure) async {
    let network = MockNetwork()
    network.stub("api.example.com").fail(failure)

    await #expect(throws: (any Error).self) {
      try await UserClient(session: network.session).name(of: 7)
    }
  }

  @Test func aMockSession() async throws {
    let session = MockURLSession(data: Data(#"{"name":"Ada"}"#.utf8))
    let loader = APIRequestLoader(apiRequest: NameRequest(), urlSession: session)

    #expect(try await loader.load(7) == "Ada")
    #expect(session.requests.first?.url?.path == "/users/7")
  }

}
