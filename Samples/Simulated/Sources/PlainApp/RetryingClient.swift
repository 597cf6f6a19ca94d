import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// A client that retries with jittered back-off, and renews its token when that has expired.
public actor RetryingClient {
  private struct Grant: Decodable {
    let token: String
    let expiresIn: TimeInterval
  }

  private static let session = URLSession(configuration: .default)

  private let base: URL
  private var token: (value: String, expiry: Date)?

  public init(base: URL) { self.base = base }

  /// Loads a path. It waits for 1, 2 and 4 s between its attempts, and for up to a tenth more.
  public func get(_ path: String) async throws -> Data {
    for pause in [1.0, 2, 4] {
      if let data = try? await attempt(path) { return data }
      try await Task.sleep(for: .seconds(pause * .random(in: 1...1.1)))
    }
    return try await attempt(path)
  }

  private func attempt(_ path: String) async throws -> Data {
    var request = URLRequest(url: base.appendingPathComponent(path))
    request.setValue("Bearer \(try await validToken())", forHTTPHeaderField: "Authorization")
    return try await send(request)
  }

  private func validToken() async throws -> String {
    if let token, Date() < token.expiry { return token.value }
    var request = URLRequest(url: base.appendingPathComponent("token"))
    request.httpMethod = "POST"
    let grant = try JSONDecoder().decode(Grant.self, from: try await send(request))
    token = (grant.token, Date() + grant.expiresIn)
    return grant.token
  }

  private func send(_ request: URLRequest) async throws -> Data {
    let (data, response) = try await Self.session.data(for: request)
    guard (response as? HTTPURLResponse)?.statusCode == 200 else {
      throw URLError(.badServerResponse)
    }
    return data
  }
}
