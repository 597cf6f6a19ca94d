import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// The part of `URLSession` that loads data, so that a test can supply a mock.
public protocol SessionProtocol: Sendable {
  /// The kind of task that the session makes.
  associatedtype DataTask: SessionTask

  /// Prepares a request. Call `resume()` on the result to send it.
  func dataTask(
    with request: URLRequest,
    completionHandler: @escaping @Sendable (Data?, URLResponse?, (any Error)?) -> Void
  ) -> DataTask

  /// Sends a request and waits for the whole response. Cancelling the task cancels the request.
  func data(for request: URLRequest) async throws -> (Data, URLResponse)
}

extension URLSession: SessionProtocol {
  /// The kind of task that the session makes.
  public typealias DataTask = URLSessionDataTask
}

extension SessionProtocol {
  /// Prepares a GET request. Call `resume()` on the result to send it.
  public func dataTask(
    with url: URL,
    completionHandler: @escaping @Sendable (Data?, URLResponse?, (any Error)?) -> Void
  ) -> DataTask {
    dataTask(with: URLRequest(url: url), completionHandler: completionHandler)
  }

  /// Sends a GET request and waits for the whole response.
  public func data(from url: URL) async throws -> (Data, URLResponse) {
    try await data(for: URLRequest(url: url))
  }

  /// Sends a request through `dataTask(with:completionHandler:)` and waits for its handler.
  ///
  /// An error wins over data that came with it. Neither data nor a response is
  /// `URLError.badServerResponse`.
  public func data(for request: URLRequest) async throws -> (Data, URLResponse) {
    let (outcomes, continuation) = AsyncThrowingStream<(Data, URLResponse), any Error>.makeStream()
    let task = dataTask(with: request) { data, response, error in
      continuation.yield(with: Result { try outcome(of: request, data, response, error) })
    }
    // A mock may answer inside `resume()`, sooner than a server could.
    let isTooLate = Task.isCancelled
    task.resume()
    for try await outcome in outcomes where !isTooLate { return outcome }
    // The loop ends without a value only when the waiting task is cancelled.
    task.cancel()
    throw URLError(.cancelled)
  }
}

/// Reads the three optionals of a completion handler as the `async` methods would return them.
func outcome(
  of request: URLRequest, _ data: Data?, _ response: URLResponse?, _ error: (any Error)?
) throws -> (Data, URLResponse) {
  if let error { throw error }
  if let response { return (data ?? Data(), response) }
  guard let data, let url = request.url else { throw URLError(.badServerResponse) }
  let response = URLResponse(
    url: url, mimeType: nil, expectedContentLength: data.count, textEncodingName: nil)
  return (data, response)
}
