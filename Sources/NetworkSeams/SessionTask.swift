import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// A request that a `SessionProtocol` has prepared.
public protocol SessionTask: AnyObject, Sendable {
  /// Starts the request. Nothing is sent before this call.
  func resume()

  /// Ends the request, which then completes with `URLError.cancelled`.
  func cancel()
}

extension URLSessionTask: SessionTask {}
