import Foundation

extension MockNetwork {
  /// Every request so far, in order of arrival, as a server would get it.
  ///
  /// Each has its `httpBody` filled in, however it was sent. A redirect or a challenge that is
  /// followed adds a request.
  public var requests: [URLRequest] { current(\.requests).map(\.urlRequest) }

  /// The requests that the client cancelled before their response was complete.
  public var cancelledRequests: [URLRequest] { current(\.cancelledRequests) }

  /// Fails the test unless `count` of the requests so far match, and returns those that do.
  ///
  /// The count is a number, or a range such as `2...`. A `nil` method is any.
  @discardableResult
  public func expectRequest(
    _ method: HTTPMethod?, _ pattern: some URLPatternConvertible,
    matching matchers: RequestMatcher..., count: any ExpectedCount = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> [URLRequest] {
    expect(method, pattern.urlPattern, matchers, count: count, at: CallSite(fileID, filePath, line))
  }

  /// Fails the test unless `count` requests of any method match, and returns those that do.
  @discardableResult
  public func expectRequest(
    _ pattern: some URLPatternConvertible, matching matchers: RequestMatcher...,
    count: any ExpectedCount = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> [URLRequest] {
    expect(nil, pattern.urlPattern, matchers, count: count, at: CallSite(fileID, filePath, line))
  }

  /// Fails the test if a matching request was made. With no arguments, any request matches.
  public func expectNoRequest(
    _ method: HTTPMethod? = nil, _ pattern: some URLPatternConvertible = "*",
    matching matchers: RequestMatcher...,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expect(method, pattern.urlPattern, matchers, count: 0, at: CallSite(fileID, filePath, line))
  }

  /// Fails the test if a request of any method matches.
  public func expectNoRequest(
    _ pattern: some URLPatternConvertible, matching matchers: RequestMatcher...,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expect(nil, pattern.urlPattern, matchers, count: 0, at: CallSite(fileID, filePath, line))
  }

  /// Fails the test unless these requests were made in this order. Others may come between them.
  public func expectRequests(
    inOrder expected: [(HTTPMethod, String)],
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    guard !expected.isEmpty else {
      return server.context.fail(
        "The list of requests is empty. To check that none was made, use expectNoRequest().",
        at: site)
    }
    var rest = current(\.requests)[...]
    var previous: RequestPattern?
    for (method, url) in expected {
      guard let pattern = checkedPattern(method, url, at: site) else { return }
      guard let index = rest.firstIndex(where: pattern.matches) else {
        let place = previous.map { " after \($0.summary)" } ?? ""
        return server.context.fail(
          Wording.paragraphs(
            "Expected a request for \(pattern.summary)\(place), but there was none.",
            requestList(explaining: pattern)),
          at: site)
      }
      (rest, previous) = (rest[(index + 1)...], pattern)
    }
  }

  /// Fails the test if a stub has not answered, or has answers left that `times(_:)` or `then()`
  /// set. The entries of a replayed file do not count.
  public func expectAllStubsUsed(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    server.context.checkOwner(at: site)
    server.takeInRequests()
    let unused = server.state.value.stubs.added.compactMap { stub -> String? in
      let state = stub.state.value
      let (uses, due) = (state.counter.uses, state.counter.limit ?? state.counter.earlierUses + 1)
      guard !state.isBroken, uses < due else { return nil }
      return "\(stub.summary) "
        + (uses == 0 ? "was never used." : "gave \(uses) of \(due) answers.")
    }
    guard !unused.isEmpty else { return }
    server.context.fail(
      Wording.paragraphs(
        "Expected every stub to be used, but \(unused.count) \(unused.count == 1 ? "was" : "were") not.",
        Wording.list(unused, numbered: false), requestList(explaining: nil),
        "Remove the stub, or wait for the code to send its request before this check."),
      at: site)
  }

  /// Reads the server's state once the tasks that were just resumed have reached it.
  private func current<Value>(_ read: (Server.State) -> Value) -> Value {
    server.takeInRequests(endingRaces: false)
    return server.state.withLock { read($0) }
  }

  private func checkedPattern(
    _ method: HTTPMethod?, _ url: String, _ matchers: [RequestMatcher] = [], at site: CallSite
  ) -> RequestPattern? {
    server.context.checkOwner(at: site)
    do {
      return try RequestPattern(method, checking: url, matchers: matchers)
    } catch {
      server.context.fail(Misuse.message(of: error), at: site)
      return nil
    }
  }

  /// The requests that were made and, if none matches the pattern, how the nearest differs.
  func requestList(explaining pattern: RequestPattern?) -> String {
    let received = current(\.requests)
    guard !received.isEmpty else {
      let hint =
        " If the code first calls Task.sleep, or makes its own session, use Simulation.run "
        + "(UnderstudySimulation)."
      return "The network got no requests." + (Timeline.simulated == nil ? hint : "")
    }
    let misses = received.map { pattern?.differences(from: $0) ?? [] }
    let weights = misses.map { $0.reduce(0) { $0 + $1.weight } }
    let nearest = weights.indices.min { weights[$0] < weights[$1] }.flatMap { index in
      misses[index].isEmpty
        ? nil
        : "Nearest: \(received[index].summary)\n"
          + Wording.list(misses[index].map { $0.text(for: "check") }, numbered: false)
    }
    return Wording.paragraphs("Requests:\n" + Wording.list(received.map(\.summary)), nearest)
  }

  @discardableResult
  private func expect(
    _ method: HTTPMethod?, _ url: String, _ matchers: [RequestMatcher], count: any ExpectedCount,
    at site: CallSite
  ) -> [URLRequest] {
    let count = CountCheck(count)
    guard let pattern = checkedPattern(method, url, matchers, at: site) else { return [] }
    let received = current(\.requests)
    let found = received.filter(pattern.matches).map(\.urlRequest)
    if let headline = count.failure(counting: "request", pattern.subject, found: found.count) {
      server.context.fail(
        Wording.paragraphs(headline, count.misuse == nil ? requestList(explaining: pattern) : nil),
        at: site)
    } else if let doubt = received.lazy.compactMap(pattern.doubt).first {
      server.context.fail(
        Wording.paragraphs(
          "The requests\(pattern.subject) cannot be counted. \(doubt)",
          "Decode the httpBody of each in network.requests yourself, or have the app use gzip."),
        at: site)
    }
    return found
  }

  // MARK: Waiting for a request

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
    let request = try await server.mailbox.next(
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
    let request = try server.mailbox.blockForNext(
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

  private func explain(_ absence: Mailbox<ReceivedRequest>.Absence, of wanted: RequestPattern)
    -> String
  {
    Wording.paragraphs(
      "Expected another request\(wanted.subject), but \(absence.reason).",
      requestList(explaining: wanted),
      "Check that the code uses this network's session. If it sends the request after a delay, "
        + "advance the timeline first.", absence.advice)
  }
}

extension RequestPattern {
  /// What follows "a request" in a message.
  var subject: String { summary == "*" ? "" : " for \(summary)" }
}
