import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// Sends an `APIRequest` through a session and parses the answer.
public struct APIRequestLoader<Request: APIRequest> {
  /// The call that this loader makes.
  public let apiRequest: Request
  /// The session that carries it.
  public let urlSession: any SessionProtocol

  /// Makes a loader. A test passes a mock's session.
  public init(apiRequest: Request, urlSession: any SessionProtocol = URLSession.shared) {
    self.apiRequest = apiRequest
    self.urlSession = urlSession
  }

  /// Builds, sends, validates and parses the request, and throws the error of the step that fails.
  ///
  /// Building and parsing run on the caller's actor. Cancelling the task cancels the request.
  public func load(
    _ input: Request.RequestDataType, isolation: isolated (any Actor)? = #isolation
  ) async throws -> Request.ResponseDataType {
    let (data, response) = try await urlSession.data(for: apiRequest.makeRequest(from: input))
    return try read(data, response)
  }

  private func read(_ data: Data, _ response: URLResponse) throws -> Request.ResponseDataType {
    try apiRequest.validate(response, data: data)
    return try apiRequest.parseResponse(data: data)
  }
}

extension APIRequestLoader: Sendable where Request: Sendable {}

extension APIRequestLoader where Request: Sendable {
  /// Starts the request, and calls the handler once with the parsed response or the error.
  ///
  /// The handler runs on the session's queue. If the request cannot be built, it runs on a global
  /// queue instead, and the result is `nil`.
  ///
  /// - Returns: The running task, which you can cancel.
  @discardableResult
  public func load(
    _ input: Request.RequestDataType,
    completionHandler: @escaping @Sendable (Result<Request.ResponseDataType, any Error>) -> Void
  ) -> (any SessionTask)? {
    let request: URLRequest
    do {
      request = try apiRequest.makeRequest(from: input)
    } catch {
      DispatchQueue.global().async { completionHandler(.failure(error)) }
      return nil
    }
    let task: any SessionTask = urlSession.dataTask(with: request) { data, response, error in
      completionHandler(
        Result {
          let (data, response) = try outcome(of: request, data, response, error)
          return try read(data, response)
        })
    }
    task.resume()
    return task
  }
}
