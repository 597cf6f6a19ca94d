#if canImport(XCTest)
  import TodoClient
  import Understudy
  import XCTest

  #if canImport(FoundationNetworking)
    import FoundationNetworking
  #endif

  final class APIClientTests: XCTestCase {
    private let token = Data(#"{"token":"1234567890"}"#.utf8)

    private func logIn(over session: some SessionProtocol) async -> Result<String, LoginError> {
      await withCheckedContinuation { continuation in
        APIClient(session: session).logIn(name: "dasdöm", password: "%&34") {
          continuation.resume(returning: $0)
        }
      }
    }

    func testTheRequestHasItsHostPathAndEncodedQuery() throws {
      let session = MockURLSession(completes: .manually)

      APIClient(session: session).logIn(name: "dasdöm", password: "%&34") { _ in }

      let task = try XCTUnwrap(session.tasks.first)
      let url = try XCTUnwrap(task.request.url)
      XCTAssertTrue(task.isResumed)
      XCTAssertEqual(url.host, "awesometodos.com")
      XCTAssertEqual(url.path, "/login")
      XCTAssertEqual(
        url.query?.split(separator: "&").sorted(), ["password=%25%2634", "username=dasd%C3%B6m"])
    }

    func testAnAnswerGivesTheToken() async {
      let result = await logIn(over: MockURLSession(data: token))

      XCTAssertEqual(try result.get(), "1234567890")
    }

    func testTheSameLoginWorksThroughARealSession() async {
      let network = MockNetwork()
      network.stub(.get, "https://awesometodos.com/login")
        .matching(.query(["password": "%&34", "username": "dasdöm"]))
        .json(["token": "1234567890"])

      let result = await logIn(over: network.session)

      XCTAssertEqual(try result.get(), "1234567890")
    }

    func testInvalidJSONIsAnError() async {
      let result = await logIn(over: MockURLSession(data: Data("<html>".utf8)))

      guard case .failure(.invalidJSON) = result else { return XCTFail("Got \(result)") }
    }

    func testNoDataIsAnError() async {
      let result = await logIn(over: MockURLSession())

      guard case .failure(.noData) = result else { return XCTFail("Got \(result)") }
    }

    func testAnErrorWinsOverDataThatCameWithIt() async {
      let result = await logIn(over: MockURLSession(data: token, error: URLError(.timedOut)))

      guard case .failure(.transport(let error)) = result else { return XCTFail("Got \(result)") }
      XCTAssertEqual((error as? URLError)?.code, .timedOut)
    }
  }
#endif
