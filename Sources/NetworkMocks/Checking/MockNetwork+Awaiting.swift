import Foundation

extension MockNetwork {
  /// Returns the oldest request that no earlier call returned, and waits for one if need be.
  ///
  /// When it returns, the answer is scheduled or held, so you can advance the timeline or check a
  /// loading state. It does not move virtual time.
  ///
  /// - Parameters:
  ///   - method: The method to wait for. `nil` is any.
  ///   - pattern: The URLs to wait for, written as for a stub.
  ///   - limit: The real time at rest after which the test fails: 10 s, or the timeline's `limits.stuck`.
  ///   - fileID: The caller's file.
  ///   - filePath: The caller's path.
  ///   - line: The caller's line.
  /// - Throws: An error that ends the test if no request came. That is one failure, not two.
  @discardableResult
  public func nextRequest(
    _ method: HTTPMethod? = nil, _ pattern: some URLPatternConvertible = "*",
    within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async throws -> URLRequest {
    let site = CallSite(fileID, filePath, line)
    let wanted = try checkedPattern(awaiting: method, pattern.urlPattern, at: site)
    let request = try await server.arrivals.next(
      within: limit, in: server.context, at: site, where: { wanted.matchesMethodAndURL(of: $0) },
      orFail: { explain($0, of: wanted) })
    _ = await server.answersScheduled?.outcome()
    return request.urlRequest
  }

  /// Returns the next request of any method that matches, and waits for one if need be.
  @discardableResult
  public func nextRequest(
    _ pattern: some URLPatternConvertible, within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async throws -> URLRequest {
    try await nextRequest(
      nil, pattern, within: limit, fileID: fileID, filePath: filePath, line: line)
  }

  /// Does what `nextRequest` does in a synchronous test, by blocking the thread.
  @available(*, noasync, message: "Use try await nextRequest() instead.")
  @discardableResult
  public func waitForRequest(
    _ method: HTTPMethod? = nil, _ pattern: some URLPatternConvertible = "*",
    within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) throws -> URLRequest {
    let site = CallSite(fileID, filePath, line)
    let wanted = try checkedPattern(awaiting: method, pattern.urlPattern, at: site)
    let request = try server.arrivals.blockForNext(
      within: limit, in: server.context, at: site, where: { wanted.matchesMethodAndURL(of: $0) },
      orFail: { explain($0, of: wanted) })
    _ = server.answersScheduled?.block()
    return request.urlRequest
  }

  /// Blocks until the next request of any method that matches.
  @available(*, noasync, message: "Use try await nextRequest() instead.")
  @discardableResult
  public func waitForRequest(
    _ pattern: some URLPatternConvertible, within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) throws -> URLRequest {
    try waitForRequest(nil, pattern, within: limit, fileID: fileID, filePath: filePath, line: line)
  }

  private func checkedPattern(awaiting method: HTTPMethod?, _ url: String, at site: CallSite) throws
    -> RequestPattern
  {
    do {
      return try RequestPattern(method, checking: url)
    } catch {
      throw server.context.failAndStop(Misuse.message(of: error), at: site)
    }
  }

  private func explain(_ absence: Arrivals<ReceivedRequest>.Absence, of wanted: RequestPattern)
    -> String
  {
    Wording.paragraphs(
      "Expected another request\(wanted.subject), but \(absence.reason).",
      requestList(explaining: wanted),
      "Check that the code uses this network's session. If it sends the request after a delay, "
        + "advance the timeline first.", absence.advice)
  }
}
