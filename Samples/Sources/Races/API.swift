import Foundation
import NetworkSeams

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// The server that the three apps talk to.
public struct API: Sendable {
  private let session: any SessionProtocol

  /// Makes a client that sends its requests through `session`.
  public init(session: any SessionProtocol) { self.session = session }

  func send(_ method: String, _ path: String, token: String? = nil) async throws -> String {
    guard let url = URL(string: "https://example.com" + path) else { throw URLError(.badURL) }
    var request = URLRequest(url: url)
    request.httpMethod = method
    request.setValue(token, forHTTPHeaderField: "Authorization")
    let (data, response) = try await session.data(for: request)
    if let status = (response as? HTTPURLResponse)?.statusCode, status >= 400 {
      throw HTTPStatusError(statusCode: status)
    }
    return String(decoding: data, as: UTF8.self)
  }
}
