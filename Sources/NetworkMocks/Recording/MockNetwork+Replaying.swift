import Foundation

extension MockNetwork {
  /// Answers requests from a HAR file that a browser, a proxy or `record(har:hosts:_:)` wrote.
  ///
  /// An entry answers a request with its method, its URL with exactly its query, its GraphQL
  /// operations and its `Range`. Entries that share those answer in the order in which they were
  /// sent, those with the request's body first, and the last one repeats. Stubs that you add later
  /// take precedence. A request whose entry has lost its body fails the test.
  ///
  /// - Parameters:
  ///   - file: A file of up to 1 GiB.
  ///   - matching: What a request must share with an entry, in place of those rules.
  ///   - timings: Whether each response takes the time that was recorded.
  ///   - redaction: The rules that the file was recorded with, for comparing request bodies.
  ///   - fileID: The caller's file.
  ///   - filePath: The caller's path.
  ///   - line: The caller's line.
  /// - Throws: `HARError`, in which case nothing is added.
  public func replay(
    har file: URL, matching: ReplayMatching = .standard, timings: Bool = false,
    redaction: Redaction = .standard,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) throws {
    let options = Replay.Options(matching: matching, playsTimings: timings, redaction: redaction)
    let replay = try load(file, options: options, at: CallSite(fileID, filePath, line))
    server.state.withLock { $0.stubs.add(replay) }
  }

  func load(_ file: URL, options: Replay.Options, at site: CallSite) throws -> Replay {
    server.context.checkOwner(at: site)
    return try Replay(HARFile(at: file), options: options, context: server.context, at: site)
  }
}
