import Foundation
import NetworkSeams
import TimerSeams

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// A client that retries with exponential back-off, and renews its token when that has expired.
public actor RetryingClient {
  private struct Grant: Decodable {
    let token: String
    let expiresIn: TimeInterval
  }

  private let base: URL
  private let attempts: Int
  private let session: any SessionProtocol
  private let clock: any Clock<Duration>
  private let dates: any DateSource
  private var token: (value: String, expiry: Date)?

  public init(
    base: URL, attempts: Int = 5, session: any SessionProtocol = URLSession.shared,
    clock: any Clock<Duration> = ContinuousClock(), dates: any DateSource = .system
  ) {
    self.base = base
    self.attempts = attempts
    self.session = session
    self.clock = clock
    self.dates = dates
  }

  /// Loads a path. After each passing failure it waits twice as long as before, from one second.
  public func get(_ path: String) async throws -> Data {
    var pause = Duration.seconds(1)
    for _ in 1..<max(attempts, 1) {
      do {
        return try await attempt(path)
      } catch {
        guard Self.mayPass(error) else { throw error }
        try await clock.sleep(for: pause)
        pause *= 2
      }
    }
    return try await attempt(path)
  }

  private func attempt(_ path: String) async throws -> Data {
    var request = URLRequest(url: base.appendingPathComponent(path))
    request.setValue("Bearer \(try await validToken())", forHTTPHeaderField: "Authorization")
    return try await send(request)
  }

  private func validToken() async throws -> String {
    if let token, dates.now < token.expiry { return token.value }
    var request = URLRequest(url: base.appendingPathComponent("token"))
    request.httpMethod = "POST"
    let grant = try JSONDecoder().decode(Grant.self, from: try await send(request))
    token = (grant.token, dates.now + grant.expiresIn)
    return grant.token
  }

  private func send(_ request: URLRequest) async throws -> Data {
    let (data, response) = try await session.data(for: request)
    if let status = (response as? HTTPURLResponse)?.statusCode, status >= 400 {
      throw HTTPStatusError(statusCode: status)
    }
    return data
  }

  private static func mayPass(_ error: any Error) -> Bool {
    switch error {
    case let error as HTTPStatusError: error.statusCode >= 500
    case let error as URLError: error.code != .cancelled
    default: false
    }
  }
}
