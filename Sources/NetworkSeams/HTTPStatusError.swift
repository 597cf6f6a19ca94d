import Foundation

/// A response whose status says that the request did not succeed.
public struct HTTPStatusError: Error, Hashable, Sendable {
  /// The status, such as 404.
  public let statusCode: Int
  /// The response's body, where servers explain the error.
  public let body: Data

  /// Makes an error, for instance to compare with one that was thrown.
  public init(statusCode: Int, body: Data = Data()) {
    self.statusCode = statusCode
    self.body = body
  }
}

extension HTTPStatusError: LocalizedError {
  /// A sentence that names the status.
  public var errorDescription: String? { "The server answered with status \(statusCode)." }
}
