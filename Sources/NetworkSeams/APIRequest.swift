import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// One call of a web API: how to build its request and how to read its response.
///
/// Neither step touches the network, so a test can check each alone. `APIRequestLoader` joins them.
public protocol APIRequest {
  /// What the caller supplies.
  associatedtype RequestDataType
  /// What the caller gets back.
  associatedtype ResponseDataType

  /// Builds the request, or throws if the input is not valid.
  func makeRequest(from data: RequestDataType) throws -> URLRequest

  /// Throws if the response must not be parsed.
  ///
  /// By default, a status outside 200...299 throws `HTTPStatusError`.
  func validate(_ response: URLResponse, data: Data) throws

  /// Reads the body of a response that passed `validate(_:data:)`.
  func parseResponse(data: Data) throws -> ResponseDataType
}

extension APIRequest {
  /// Throws `HTTPStatusError` for a status outside 200...299.
  public func validate(_ response: URLResponse, data: Data) throws {
    if let status = (response as? HTTPURLResponse)?.statusCode, !(200...299).contains(status) {
      throw HTTPStatusError(statusCode: status, body: data)
    }
  }
}
