import Foundation
import NetworkMocks
import TestSupport
import Testing

/// What came back for a request.
struct Reply: Sendable {
  var data = Data()
  var response: HTTPURLResponse?
  var error: (any Error)?

  var text: String { String(decoding: data, as: UTF8.self) }
  var status: Int? { response?.statusCode }
  var code: URLError.Code? { (error as? URLError)?.code }

  func header(_ name: String) -> String? { response?.value(forHTTPHeaderField: name) }
}

func url(_ text: String) -> URL {
  URL(string: text.hasPrefix("/") ? "https://example.com" + text : text)!
}

/// A request to example.com, unless the address names another host.
func request(
  _ address: String, method: String = "GET", headers: [String: String] = [:], body: String? = nil,
  timeout: TimeInterval? = nil
) -> URLRequest {
  var request = URLRequest(url: url(address))
  request.httpMethod = body != nil && method == "GET" ? "POST" : method
  request.httpBody = body.map { Data($0.utf8) }
  for (name, value) in headers { request.setValue(value, forHTTPHeaderField: name) }
  if let timeout { request.timeoutInterval = timeout }
  return request
}

extension URLSession {
  @discardableResult
  func send(_ request: URLRequest) async -> Reply {
    do {
      let (data, response) = try await data(for: request, delegate: nil)
      return Reply(data: data, response: response as? HTTPURLResponse)
    } catch {
      return Reply(error: error)
    }
  }
}

extension MockNetwork {
  @discardableResult
  func send(_ request: URLRequest) async -> Reply { await session.send(request) }

  @discardableResult
  func get(_ address: String) async -> Reply { await send(request(address)) }

  /// Starts a request, and returns where its reply will be put.
  func start(_ request: URLRequest) -> Pending { Pending(request, in: session) }
}

/// A request that was sent with a completion handler.
final class Pending: Sendable {
  let task: URLSessionDataTask
  private let latest = Locked<Reply?>(nil)
  private let arrival = Wait<Reply>()

  init(_ request: URLRequest, in session: URLSession) {
    task = session.dataTask(with: request) { [latest, arrival] data, response, error in
      let reply = Reply(data: data ?? Data(), response: response as? HTTPURLResponse, error: error)
      latest.replace(with: reply)
      arrival.answer(reply)
    }
    task.resume()
  }

  var current: Reply? { latest.value }

  func reply() async throws -> Reply { try await arrival.awaited() }
}

extension Wait {
  struct NeverCame: Error {}

  func awaited() async throws -> Value {
    let context = MockContext("wait", kind: .event, timeline: nil, at: CallSite("", "", 1))
    guard
      case .answered(let value) = await context.runtime.watch(
        self, for: .answer(within: .seconds(60))
      ).outcome()
    else { throw NeverCame() }
    return value
  }
}

/// Checks that `body`, a single statement, fails once with this message, within this call's lines.
func expectFailure(
  _ message: String, line: Int = #line, sourceLocation: SourceLocation = #_sourceLocation,
  _ body: (MockNetwork) throws -> Void
) rethrows {
  let found = try failures { try body(MockNetwork()) }
  #expect(found.map(\.message) == [message], sourceLocation: sourceLocation)
  #expect(
    found.allSatisfy { (line...line + 6).contains($0.line) && $0.fileID == sourceLocation.fileID },
    sourceLocation: sourceLocation)
}

/// A folder that is removed when the test lets go of it.
final class Scratch: Sendable {
  let folder = FileManager.default.temporaryDirectory.appendingPathComponent(UUID().uuidString)

  init() throws {
    try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
  }

  deinit { try? FileManager.default.removeItem(at: folder) }

  func file(_ name: String, _ content: Data? = nil) throws -> URL {
    let file = folder.appendingPathComponent(name)
    try content?.write(to: file)
    return file
  }
}
