import Foundation

extension MockResponse {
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
}
