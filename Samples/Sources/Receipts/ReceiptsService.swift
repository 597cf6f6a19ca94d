import Foundation
import NetworkSeams

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

public struct ReceiptsService: Sendable {
  private let base: URL
  private let token: String
  private let session: any SessionProtocol

  public init(base: URL, token: String, session: any SessionProtocol = URLSession.shared) {
    self.base = base
    self.token = token
    self.session = session
  }

  public func receipts() async throws -> [Receipt] {
    try await get("receipts")
  }

  public func receipt(id: Int) async throws -> Receipt {
    try await get("receipts/\(id)")
  }

  private func get<Value: Decodable>(_ path: String) async throws -> Value {
    var request = URLRequest(url: base.appendingPathComponent(path))
    request.timeoutInterval = 30
    request.setValue("Bearer \(token)", forHTTPHeaderField: "Authorization")
    let decoder = JSONDecoder()
    decoder.dateDecodingStrategy = .iso8601
    do {
      let (data, response) = try await session.data(for: request)
      try Self.check(status: (response as? HTTPURLResponse)?.statusCode ?? 0)
      return try decoder.decode(Value.self, from: data)
    } catch let error as URLError where error.code != .cancelled {
      throw error.code == .timedOut ? ReceiptsError.timeout : .noConnection
    } catch is DecodingError {
      throw ReceiptsError.invalidResponse
    }
  }

  private static func check(status: Int) throws {
    switch status {
    case 200..<300: return
    case 401, 403: throw ReceiptsError.invalidCredentials
    case 404: throw ReceiptsError.notFound
    case 408, 504: throw ReceiptsError.serverTimeout
    case 400..<500: throw ReceiptsError.invalidRequest
    default: throw ReceiptsError.serverError
    }
  }
}
