import Foundation

// The same checks with no method, and with a URL, in which `*` and `:` stand for themselves.
extension MockNetwork {
  /// Fails the test unless `count` requests of any method match: a number, or a range.
  @discardableResult
  public func expectRequest(
    _ pattern: String, matching matchers: RequestMatcher..., count: any ExpectedCount = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> [URLRequest] {
    expect(nil, pattern, matchers, count: CountCheck(count), at: CallSite(fileID, filePath, line))
  }

  /// Fails the test unless `count` requests of any method went to a URL.
  @discardableResult
  public func expectRequest(
    _ url: URL, matching matchers: RequestMatcher..., count: any ExpectedCount = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> [URLRequest] {
    expect(
      nil, URLPattern.escaping(url.absoluteString), matchers, count: CountCheck(count),
      at: CallSite(fileID, filePath, line))
  }

  /// Fails the test unless `count` requests with this method went to a URL.
  @discardableResult
  public func expectRequest(
    _ method: HTTPMethod?, _ url: URL, matching matchers: RequestMatcher...,
    count: any ExpectedCount = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> [URLRequest] {
    expect(
      method, URLPattern.escaping(url.absoluteString), matchers, count: CountCheck(count),
      at: CallSite(fileID, filePath, line))
  }

  /// Fails the test if a request of any method matches.
  public func expectNoRequest(
    _ pattern: String, matching matchers: RequestMatcher...,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expect(nil, pattern, matchers, count: CountCheck(0), at: CallSite(fileID, filePath, line))
  }

  /// Fails the test if a request of any method went to a URL.
  public func expectNoRequest(
    _ url: URL, matching matchers: RequestMatcher...,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expect(
      nil, URLPattern.escaping(url.absoluteString), matchers, count: CountCheck(0),
      at: CallSite(fileID, filePath, line))
  }

  /// Fails the test if a request with this method went to a URL.
  public func expectNoRequest(
    _ method: HTTPMethod?, _ url: URL, matching matchers: RequestMatcher...,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expect(
      method, URLPattern.escaping(url.absoluteString), matchers, count: CountCheck(0),
      at: CallSite(fileID, filePath, line))
  }

  /// Returns the next request of any method that matches, and waits for one if need be.
  @discardableResult
  public func nextRequest(
    _ pattern: String, within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async throws -> URLRequest {
    try await nextRequest(
      nil, pattern, within: limit, fileID: fileID, filePath: filePath, line: line)
  }

  /// Returns the next request of any method to a URL, and waits for one if need be.
  @discardableResult
  public func nextRequest(
    _ url: URL, within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async throws -> URLRequest {
    try await nextRequest(nil, url, within: limit, fileID: fileID, filePath: filePath, line: line)
  }

  /// Returns the next request with this method to a URL, and waits for one if need be.
  @discardableResult
  public func nextRequest(
    _ method: HTTPMethod?, _ url: URL, within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async throws -> URLRequest {
    try await nextRequest(
      method, URLPattern.escaping(url.absoluteString), within: limit, fileID: fileID,
      filePath: filePath, line: line)
  }

  /// Blocks until the next request of any method that matches.
  @available(*, noasync, message: "Use try await nextRequest() instead.")
  @discardableResult
  public func waitForRequest(
    _ pattern: String, within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) throws -> URLRequest {
    try waitForRequest(nil, pattern, within: limit, fileID: fileID, filePath: filePath, line: line)
  }

  /// Blocks until the next request of any method to a URL.
  @available(*, noasync, message: "Use try await nextRequest() instead.")
  @discardableResult
  public func waitForRequest(
    _ url: URL, within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) throws -> URLRequest {
    try waitForRequest(nil, url, within: limit, fileID: fileID, filePath: filePath, line: line)
  }

  /// Blocks until the next request with this method to a URL.
  @available(*, noasync, message: "Use try await nextRequest() instead.")
  @discardableResult
  public func waitForRequest(
    _ method: HTTPMethod?, _ url: URL, within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) throws -> URLRequest {
    try waitForRequest(
      method, URLPattern.escaping(url.absoluteString), within: limit, fileID: fileID,
      filePath: filePath, line: line)
  }
}
