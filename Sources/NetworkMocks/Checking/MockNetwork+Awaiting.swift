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
  ///   - limit: The real time after which the test fails: 10 s, or the timeline's `limits.stuck`.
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
    let (wanted, limit) = try checkedWait(method, pattern, within: limit, at: site)
    let arrival = OneShot<URLRequest>()
    let withdraw = server.arrivals.claim(wanted) { arrival.resolve($0) }
    defer { withdraw() }
    switch await arrival.wait(limit: limit) {
    case .value(let request):
      await server.awaitClosures()
      return request
    case .timedOut: throw noArrival(of: wanted, within: limit, at: site)
    case .cancelled: throw CancellationError()
    }
  }

  /// Does what `nextRequest` does in a synchronous test, by blocking the thread.
  @available(*, noasync, message: "Use try await nextRequest() instead.")
  @discardableResult
  public func waitForRequest(
    _ method: HTTPMethod? = nil, _ pattern: String = "*", within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) throws -> URLRequest {
    let site = CallSite(fileID, filePath, line)
    let (wanted, limit) = try checkedWait(method, pattern, within: limit, at: site)
    let (arrival, signal) = (Locked<URLRequest?>(nil), DispatchSemaphore(value: 0))
    let withdraw = server.arrivals.claim(wanted) { request in
      arrival.replace(with: request)
      signal.signal()
    }
    _ = signal.wait(timeout: .after(limit))
    withdraw()
    guard let request = arrival.value else { throw noArrival(of: wanted, within: limit, at: site) }
    server.waitForClosures()
    return request
  }

  private func checkedWait(
    _ method: HTTPMethod?, _ url: String, within limit: Duration?, at site: CallSite
  ) throws -> (RequestPattern, limit: Duration) {
    server.context.checkOwner(at: site)
    do {
      if let limit, limit < .zero {
        throw Misuse("The time to wait is negative: \(limit.readable). Pass zero or more.")
      }
      return (try RequestPattern(method, checking: url), limit ?? server.context.limits.stuck)
    } catch {
      throw server.context.failAndStop(Misuse.message(of: error), at: site)
    }
  }

  private func noArrival(of wanted: RequestPattern, within limit: Duration, at site: CallSite)
    -> any Error
  {
    let subject = wanted.summary == "*" ? "" : " for \(wanted.summary)"
    return server.context.failAndStop(
      Wording.paragraphs(
        "Expected another request\(subject), but none came in \(limit.readable) of real time.",
        requestList(explaining: wanted),
        "Check that the code uses this network's session. If it sends the request after a delay, "
          + "advance the timeline first."),
      at: site)
  }
}
