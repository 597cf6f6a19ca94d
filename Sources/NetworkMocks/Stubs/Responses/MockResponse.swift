import Foundation

/// An answer to a request, described by chaining. It starts as 200 with no body.
///
/// A `NetworkStub` is one. Make one yourself to return it from a stub's `respond(_:)`. A value that
/// is not valid fails the test at the line that passed it.
public class MockResponse: @unchecked Sendable {
  // Sendable because `Locked` guards all that changes, here and in the one subclass.

  /// Fails the test and returns false if something is not valid.
  typealias Check = @Sendable (MockContext) -> Bool

  struct Draft {
    var plan = ResponsePlan()
    /// A response has no test to fail until it is used, so its checks wait until then.
    var checks: [Check] = []
  }

  let draft = Locked(Draft())

  /// Makes a response with status 200 and no body.
  public init() {}

  /// Sets the status, from 100 to 599.
  @discardableResult
  public func statusCode(
    _ code: Int,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    attempt(at: CallSite(fileID, filePath, line)) {
      guard (100...599).contains(code) else {
        throw Misuse("The status code \(code) is out of range. Pass one from 100 to 599.")
      }
      edit { $0.statusCode = code }
    }
  }

  /// Sets a header, in place of any of that name. `Set-Cookie` headers add up instead.
  @discardableResult
  public func header(
    _ name: String, _ value: String,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    attempt(at: CallSite(fileID, filePath, line)) {
      try HeaderFields.validate(name, value)
      edit {
        if name.equalsIgnoringCase("Set-Cookie") {
          $0.headers.append(name, value)
        } else {
          $0.headers[name] = value
        }
      }
    }
  }

  /// Sets several headers.
  @discardableResult
  public func headers(
    _ headers: [String: String],
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    for field in Field.list(headers) {
      header(field.name, field.value, fileID: fileID, filePath: filePath, line: line)
    }
    return self
  }

  /// Sets a cookie for the whole host, which the session stores and sends with later requests.
  @discardableResult
  public func cookie(
    _ name: String, _ value: String,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    header("Set-Cookie", "\(name)=\(value); Path=/", fileID: fileID, filePath: filePath, line: line)
  }

  /// Redirects to an absolute or relative URL, which needs a stub too.
  ///
  /// The session follows it, and asks its delegate first.
  @discardableResult
  public func redirect(
    to location: String, statusCode: Int = 302,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    attempt(at: CallSite(fileID, filePath, line)) {
      guard ResponsePlan.isRedirect(statusCode) else {
        throw Misuse(
          "The status code \(statusCode) is not a redirect. Pass 301, 302, 303, 307 or 308.")
      }
      try HeaderFields.validate("Location", location)
      guard !location.isEmpty, URL(string: location) != nil else {
        throw Misuse(
          "Cannot redirect to \(location.masked.quoted). Pass a URL or a path.")
      }
      edit { ($0.statusCode, $0.headers["Location"]) = (statusCode, location) }
    }
  }

  /// Computes the response from the request and the values of its `:parameters`.
  ///
  /// An error that the closure throws fails the request. The closure's task is cancelled with the
  /// request, and an `#expect` inside it counts for this test. The delay, hold, headers and
  /// `dropConnection` that are chained here still apply, and so does the status in place of a 200.
  @discardableResult
  public func respond(
    _ compute:
      @escaping @Sendable (_ request: URLRequest, _ parameters: [String: String]) async throws ->
      MockResponse
  ) -> Self {
    let scope = TestScope()
    return edit { $0.source = .computed(compute, scope) }
  }

  @discardableResult
  func edit(_ change: (inout ResponsePlan) -> Void) -> Self {
    // The old plan leaves the lock as the result, since releasing it may run a user's deinit.
    _ = draft.withLock { draft in
      defer { change(&draft.plan) }
      return draft.plan.source
    }
    return self
  }

  /// Runs `body`, and reports what it throws as a failure at `site`.
  func attempt(at site: CallSite, _ body: () throws -> Void) -> Self {
    do {
      try body()
    } catch {
      let message = Misuse.message(of: error)
      require { context in
        context.fail(message, at: site)
        return false
      }
    }
    return self
  }

  func follow(_ rule: AnswerRules<NetworkFailure>.Rule, at site: CallSite) -> Self {
    require { rule.isAccepted(by: $0, at: site) }
    return edit { $0.rules.set(rule) }
  }

  func require(_ check: @escaping Check) {
    draft.withLock { $0.checks.append(check) }
  }

  func checkedPlan(in context: MockContext) -> ResponsePlan {
    let draft = draft.value
    return draft.checks.allSatisfy { $0(context) } ? draft.plan : .broken
  }

  // MARK: Bodies

  /// Sets the body to a JSON object. Its values may be literals, `nil` or `Encodable` models.
  @discardableResult
  public func json(
    _ object: [String: Any?],
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    setJSON(at: CallSite(fileID, filePath, line)) { try JSON.encode(JSONLiteral(object)) }
  }

  /// Sets the body to a JSON array. Its elements may be literals, `nil` or `Encodable` models.
  @discardableResult
  public func json(
    _ array: [Any?],
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    setJSON(at: CallSite(fileID, filePath, line)) { try JSON.encode(JSONLiteral(array)) }
  }

  /// Sets the body to a value's JSON. Without an encoder of yours, keys are sorted.
  ///
  /// `Data` is sent as it is. A `String` becomes a JSON string. For text that is JSON already,
  /// use `json(text:)`.
  @discardableResult
  public func json(
    _ value: some Encodable, encoder: JSONEncoder? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    setJSON(at: CallSite(fileID, filePath, line)) { try JSON.encode(value, with: encoder) }
  }

  /// Sets the body to text that must be JSON. To send broken JSON, use `text(_:contentType:)`.
  @discardableResult
  public func json(
    text: String,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    setJSON(at: CallSite(fileID, filePath, line)) {
      let data = Data(text.utf8)
      do {
        _ = try JSON(checking: data)
      } catch {
        throw Misuse("\(Misuse.message(of: error))\n\nTo send it as it is, use text(_:).")
      }
      return data
    }
  }

  /// Sets the body to text, in UTF-8.
  @discardableResult
  public func text(
    _ text: String, contentType: String = "text/plain; charset=utf-8",
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    data(Data(text.utf8), contentType: contentType, fileID: fileID, filePath: filePath, line: line)
  }

  /// Sets the body to these bytes.
  @discardableResult
  public func data(
    _ data: Data, contentType: String? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    attempt(at: CallSite(fileID, filePath, line)) {
      try HeaderFields.validate("Content-Type", contentType ?? "")
      edit { $0.setBody(data, type: contentType) }
    }
  }

  /// Sets the body to a file's content, with the type that its extension implies.
  ///
  /// Without a bundle, the file is looked for beside the test's source file, then in each
  /// `Fixtures` folder from there up to the package's root, then in the test's bundle.
  @discardableResult
  public func fixture(
    _ name: String, in bundle: Bundle? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    attempt(at: CallSite(fileID, filePath, line)) {
      let fixture = try Fixture(name, in: bundle, near: "\(filePath)")
      edit { $0.setBody(fixture.data, type: fixture.contentType) }
    }
  }

  /// Sets the body to the content of the file at a URL, with the type that its extension implies.
  @discardableResult
  public func fixture(
    _ url: URL,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    attempt(at: CallSite(fileID, filePath, line)) {
      let fixture = try Fixture(url)
      edit { $0.setBody(fixture.data, type: fixture.contentType) }
    }
  }

  private func setJSON(at site: CallSite, _ make: () throws -> Data) -> Self {
    attempt(at: site) {
      let data = try make()
      edit { $0.setBody(data, type: "application/json") }
    }
  }

  // MARK: Timing

  /// Waits before answering: in virtual time if the network has a timeline, in real time if not.
  ///
  /// A delay that reaches the request's `timeoutInterval` ends in `URLError.timedOut` instead.
  @discardableResult
  public func delay(
    _ delay: Duration,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    self.delay(delay...delay, fileID: fileID, filePath: filePath, line: line)
  }

  /// Waits for a time that `Timeline.explore` draws from a range. Elsewhere it is the lower bound.
  @discardableResult
  public func delay(
    _ range: ClosedRange<Duration>,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    follow(.delay(range), at: CallSite(fileID, filePath, line))
  }

  /// Gives this response a latency and a bandwidth, in place of the network's.
  @discardableResult
  public func simulate(
    _ conditions: NetworkConditions,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    let site = CallSite(fileID, filePath, line)
    require { conditions.isAccepted(by: $0, at: site) }
    return edit { $0.conditions = conditions }
  }

  /// Streams the body in pieces. The headers come first, and each piece `interval` after the last.
  @discardableResult
  public func chunks(
    _ pieces: [Data], every interval: Duration = .zero,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    let site = CallSite(fileID, filePath, line)
    require { $0.accepts(interval, as: "interval", at: site) }
    var gap = Duration.zero
    // An empty piece is never seen by a client, but its time passes.
    let chunks = pieces.compactMap { piece -> Chunk? in
      gap += min(max(interval, .zero), .longestDelay)
      guard !piece.isEmpty else { return nil }
      defer { gap = .zero }
      return Chunk(data: piece, gap: gap)
    }
    return edit { $0.streamed = chunks }
  }

  /// Streams the body in pieces of UTF-8 text, each `interval` after the last.
  @discardableResult @_disfavoredOverload
  public func chunks(
    _ pieces: [String], every interval: Duration = .zero,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    chunks(
      pieces.map { Data($0.utf8) }, every: interval, fileID: fileID, filePath: filePath, line: line)
  }

  /// Streams server-sent events. The headers come first, and each event `interval` after the last.
  @discardableResult
  public func events(
    _ events: [ServerSentEvent], every interval: Duration = .zero,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    attempt(at: CallSite(fileID, filePath, line)) {
      let pieces = try events.map { try $0.encoded() }
      chunks(pieces, every: interval, fileID: fileID, filePath: filePath, line: line)
      edit { $0.contentType = "text/event-stream" }
    }
  }

  /// Leaves the response open after its body, for the test to write the rest. Chain this last.
  ///
  /// `contentType` applies unless a body or a header that was chained before has set one.
  public func liveStream(
    contentType: String = "text/event-stream",
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> MockLiveStream {
    let site = CallSite(fileID, filePath, line)
    let stream = MockLiveStream(at: site)
    _ = attempt(at: site) {
      try HeaderFields.validate("Content-Type", contentType)
      edit { ($0.ending, $0.contentType) = (.live(stream), $0.contentType ?? contentType) }
    }
    return stream
  }

  /// Leaves the connection open after the body, until the request is cancelled or times out.
  @discardableResult
  public func keepOpen() -> Self {
    edit { $0.ending = .leftOpen }
  }

  /// Sends nothing, until the request is cancelled or its `timeoutInterval` passes.
  @discardableResult
  public func neverRespond() -> Self {
    edit { $0.source = .silence }
  }

  /// Holds the response back, after its delay, until the test releases it. Chain this last.
  ///
  /// A request that is held can still be cancelled, and still times out.
  public func hold() -> AnswerHold {
    let hold = AnswerHold()
    edit { $0.rules.set(.hold(hold)) }
    return hold
  }

  // MARK: Failing

  /// Fails the request with this error, in place of a response.
  @discardableResult
  public func fail(_ error: any Error) -> Self {
    edit { $0.source = .failure(error) }
  }

  /// Fails the request with the `URLError` of this code, such as `.notConnectedToInternet`.
  @discardableResult
  public func fail(_ code: URLError.Code) -> Self {
    edit { $0.source = .transportFailure(code) }
  }

  /// Fails the request in one of the ways that real calls fail.
  @discardableResult
  public func fail(_ failure: NetworkFailure) -> Self {
    edit { plan in
      // The failure brings its own body, so the headers that describe the old one go.
      let kept = plan.headers.fields.filter { !$0.name.lowercased().hasPrefix("content-") }
      failure.apply(to: &plan)
      for field in kept { plan.headers[field.name] = nil }
      plan.headers = HeaderFields(plan.headers.fields + kept)
    }
  }

  /// Lets `Timeline.explore` fail the request now and then, in one of these ways.
  ///
  /// Outside exploration the request never fails.
  @discardableResult
  public func mayFail(
    probability: Double, with failures: [NetworkFailure] = NetworkFailure.allCases,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    follow(.mayFail(probability: probability, with: failures), at: CallSite(fileID, filePath, line))
  }

  /// Sends the headers and the start of the body, then fails with `networkConnectionLost`.
  ///
  /// Without a count, half of the body arrives.
  @discardableResult
  public func dropConnection(
    afterBytes count: Int? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    attempt(at: CallSite(fileID, filePath, line)) {
      if let count, count < 0 {
        throw Misuse("The count of bytes is negative: \(count). Pass zero or more.")
      }
      edit { $0.ending = .dropped(afterBytes: count) }
    }
  }
}

extension ResponsePlan {
  mutating func setBody(_ data: Data, type: String?) {
    (body, streamed, contentType) = (data, nil, type)
  }
}
