import Foundation

extension MockNetwork {
  /// Every request so far, in order of arrival, as a server would get it.
  ///
  /// Each has its `httpBody` filled in, however it was sent. A redirect or a challenge that is
  /// followed adds a request, and so does an attempt while offline. A hit in the cache adds none.
  public var requests: [URLRequest] { current(\.attempts).map(\.request.urlRequest) }

  /// The requests that the client cancelled before their response was complete.
  public var cancelledRequests: [URLRequest] { current(\.cancelledRequests) }

  /// Fails the test unless `count` of the requests so far match, and returns those that do.
  ///
  /// The count is a number, or a range such as `2...`. A `nil` method is any. An attempt that did
  /// not get through, because the network was offline, does not count.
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

  /// Fails the test if a matching request was made, even offline. With no arguments, any request matches.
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
    guard !expected.isEmpty else { return refuseEmptyList(of: "requests", at: site) }
    var rest = current(\.attempts).filter { $0.sentAt != nil }.map(\.request)[...]
    var previous: RequestPattern?
    for (method, url) in expected {
      guard let pattern = checkedPattern(method, url, at: site) else { return }
      guard let index = rest.firstIndex(where: pattern.matches) else {
        let place = previous.map { " after \($0.summary)" } ?? ""
        return server.context.fail(
          Wording.paragraphs(
            "Expected a request for \(pattern.summary)\(place), but there was none.",
            report.list(explaining: pattern)),
          at: site)
      }
      (rest, previous) = (rest[(index + 1)...], pattern)
    }
  }

  /// Fails the test unless the matching requests were sent at exactly these times, as for a backoff.
  ///
  /// - Parameters:
  ///   - method: The method of the requests. `nil` is any.
  ///   - pattern: Their URLs, written as for a stub.
  ///   - matchers: Further conditions on them.
  ///   - times: The timeline's `elapsed` at each request, in order.
  ///   - tolerance: How much earlier or later each may be, as with jitter.
  ///   - fileID: The caller's file.
  ///   - filePath: The caller's path.
  ///   - line: The caller's line.
  public func expectRequests(
    _ method: HTTPMethod? = nil, _ pattern: some URLPatternConvertible = "*",
    matching matchers: RequestMatcher..., at times: [Duration], tolerance: Duration = .zero,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expect(
      method, pattern.urlPattern, matchers, at: times, tolerance, CallSite(fileID, filePath, line))
  }

  /// Fails the test unless the matching requests, of any method, were sent at exactly these times.
  public func expectRequests(
    _ pattern: some URLPatternConvertible, matching matchers: RequestMatcher...,
    at times: [Duration], tolerance: Duration = .zero,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expect(
      nil, pattern.urlPattern, matchers, at: times, tolerance, CallSite(fileID, filePath, line))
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
        Wording.list(unused, numbered: false), report.list(explaining: nil),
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

  private var report: RequestReport {
    RequestReport(attempts: current(\.attempts), isSimulated: server.isSimulated)
  }

  private func refuseEmptyList(of items: String, at site: CallSite) {
    server.context.fail(
      "The list of \(items) is empty. To check that none was made, use expectNoRequest().", at: site
    )
  }

  @discardableResult
  private func expect(
    _ method: HTTPMethod?, _ url: String, _ matchers: [RequestMatcher], count: any ExpectedCount,
    at site: CallSite
  ) -> [URLRequest] {
    let (count, report) = (CountCheck(count), report)
    guard let pattern = checkedPattern(method, url, matchers, at: site) else { return [] }
    // An app that must not ask is at fault for trying.
    let found = report.attempts.filter {
      ($0.sentAt != nil || count.allowsOnlyNone) && pattern.matches($0.request)
    }
    if let misuse = count.misuse {
      server.context.fail(misuse, at: site)
    } else if let headline = count.failure(counting: "request", pattern.subject, found: found.count)
    {
      let isShort = count.wantsMore(than: found.count)
      server.context.fail(
        Wording.paragraphs(
          headline, report.list(explaining: pattern, wantingMore: isShort),
          isShort || count.allowsOnlyNone ? nil : report.differences(among: found)), at: site)
    } else {
      refuseDoubts(about: pattern, in: report, at: site)
    }
    return found.map(\.request.urlRequest)
  }

  private func expect(
    _ method: HTTPMethod?, _ url: String, _ matchers: [RequestMatcher], at times: [Duration],
    _ tolerance: Duration, _ site: CallSite
  ) {
    let context = server.context
    guard context.timeline != nil else {
      return context.fail(
        "The network has no timeline, so its requests have no times. Make it with timeline: timeline.",
        at: site)
    }
    guard !times.isEmpty else { return refuseEmptyList(of: "times", at: site) }
    guard context.accepts(tolerance, as: "tolerance", at: site),
      times.allSatisfy({ context.accepts($0, as: "time of a request", at: site) }),
      let pattern = checkedPattern(method, url, matchers, at: site)
    else { return }
    let report = report
    let actual = report.attempts.filter { pattern.matches($0.request) }.compactMap(\.sentAt)
      .sorted()
    let index = zip(times, actual).prefix {
      abs($0.nanoseconds - $1.nanoseconds) <= tolerance.nanoseconds
    }.count
    guard index < max(times.count, actual.count) else {
      return refuseDoubts(about: pattern, in: report, at: site)
    }
    let (subject, margin) = (
      "request \(index + 1)\(pattern.subject)", tolerance > .zero ? " ± \(tolerance.readable)" : ""
    )
    let wish =
      index < times.count ? "\(subject) at \(times[index].readable)\(margin)" : "no \(subject)"
    let fact = index < actual.count ? "it was sent at \(actual[index].readable)" : "there was none"
    context.fail(
      Wording.paragraphs(
        "Expected \(wish), but \(fact).",
        "Expected: \(RequestReport.list(times))\nSent:     \(RequestReport.list(actual))",
        actual.count < times.count ? report.list(explaining: pattern, wantingMore: true) : nil),
      at: site)
  }

  /// A check that holds must not owe that to a body which could not be read.
  private func refuseDoubts(
    about pattern: RequestPattern, in report: RequestReport, at site: CallSite
  ) {
    guard let doubt = report.attempts.lazy.compactMap({ pattern.doubt(about: $0.request) }).first
    else { return }
    server.context.fail(
      Wording.paragraphs(
        "The requests\(pattern.subject) cannot be counted. \(doubt)",
        "Decode the httpBody of each in network.requests yourself, or have the app use gzip."),
      at: site)
  }

  // MARK: Waiting for a request

  /// Returns the oldest request that no earlier call returned, and waits for one if need be.
  ///
  /// When it returns, the answer is scheduled or held, so you can advance the timeline or check a
  /// loading state. It does not move virtual time. An attempt while offline is returned only until
  /// `goOnline()`.
  ///
  /// - Parameters:
  ///   - method: The method to wait for. `nil` is any.
  ///   - pattern: The URLs to wait for, written as for a stub.
  ///   - limit: The time after which the test fails: the timeline's wherever that is moving, and
  ///     otherwise real time at rest. Without it, `limits.stuck` of real time applies.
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
      "a request\(wanted.subject)", within: limit, in: server.context, at: site,
      where: { wanted.matchesMethodAndURL(of: $0) },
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
      "a request\(wanted.subject)", within: limit, in: server.context, at: site,
      where: { wanted.matchesMethodAndURL(of: $0) },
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
      report.list(explaining: wanted),
      "Check that the code uses this network's session. If it sends the request after a delay, "
        + "advance the timeline first.", absence.advice)
  }
}

extension RequestPattern {
  /// What follows "a request" in a message.
  var subject: String { summary == "*" ? "" : " for \(summary)" }
}
