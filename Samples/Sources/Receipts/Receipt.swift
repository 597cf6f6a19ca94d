import Foundation

public struct Receipt: Decodable, Equatable, Sendable {
  public let id: Int
  public let merchant: String
  public let cents: Int
  public let date: Date
}

public enum ReceiptsError: Error, Equatable {
  case invalidRequest
  case invalidCredentials
  case notFound
  case serverError
  /// The server did not answer in time.
  case timeout
  /// The server answered that it had given up.
  case serverTimeout
  case noConnection
  case invalidResponse
}
