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
    _ method: HTTPMethod? = nil, _ pattern: String = "*", within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async throws -> URLRequest {
    let site = CallSite(fileID, filePath, line)
    let (wanted, arrival) = try waitForArrival(method, pattern, within: limit, at: site)
    let request = try request(from: await arrival.outcome(), wanted, at: site)
    _ = await server.answersScheduled?.outcome()
    return request
  }

  /// Does what `nextRequest` does in a synchronous test, by blocking the thread.
  @available(*, noasync, message: "Use try await nextRequest() instead.")
  @discardableResult
  public func waitForRequest(
    _ method: HTTPMethod? = nil, _ pattern: String = "*", within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) throws -> URLRequest {
    let site = CallSite(fileID, filePath, line)
    let (wanted, arrival) = try waitForArrival(method, pattern, within: limit, at: site)
    let request = try request(from: arrival.block(), wanted, at: site)
    _ = server.answersScheduled?.block()
    return request
  }

  private func waitForArrival(
    _ method: HTTPMethod?, _ url: String, within limit: Duration?, at site: CallSite
  ) throws -> (RequestPattern, Wait<URLRequest>) {
    server.context.checkOwner(at: site)
    do {
      if let limit, limit < .zero {
        throw Misuse("The time to wait is negative: \(limit.readable). Pass zero or more.")
      }
      let wanted = try RequestPattern(method, checking: url)
      return (wanted, server.context.waits.limit(server.arrivals.claim(wanted), to: limit))
    } catch {
      throw server.context.failAndStop(Misuse.message(of: error), at: site)
    }
  }

  private func request(
    from outcome: Wait<URLRequest>.Outcome, _ wanted: RequestPattern, at site: CallSite
  ) throws -> URLRequest {
    guard case .givenUp(let timeout) = outcome else { return try outcome.get() }
    let subject = wanted.summary == "*" ? "" : " for \(wanted.summary)"
    throw server.context.failAndStop(
      Wording.paragraphs(
        "Expected another request\(subject), but none came in \(timeout.limit.readable) of real time.",
        requestList(explaining: wanted),
        "Check that the code uses this network's session. If it sends the request after a delay, "
          + "advance the timeline first.",
        timeout.advice(asyncForm: "try await nextRequest()")),
      at: site)
  }
}
