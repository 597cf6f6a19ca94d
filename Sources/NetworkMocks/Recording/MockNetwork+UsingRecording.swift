import Foundation

extension MockNetwork {
  /// Replays a named recording while the closure runs, or records it if the environment asks.
  ///
  /// `"checkout"` is the file `checkout.har`, which is looked for as a fixture is, first beside the
  /// test's source file. A missing file fails the test. Set the environment variable
  /// `UNDERSTUDY_RECORD` to `missing` to record it there, or to `all` to record every file afresh.
  /// Either way, the test's stubs answer first.
  ///
  /// - Parameters:
  ///   - name: The file's name, with or without `.har`.
  ///   - hosts: The only real hosts that may be recorded, written as for `passThrough(hosts:)`.
  ///     With none, the file is only ever replayed.
  ///   - matching: What a request must share with an entry.
  ///   - timings: Whether each replayed response takes the time that was recorded.
  ///   - redaction: The values to leave out of the file.
  ///   - isolation: The caller's actor.
  ///   - fileID: The caller's file.
  ///   - filePath: The caller's path.
  ///   - line: The caller's line.
  ///   - body: The code whose requests are replayed or recorded.
  /// - Throws: The closure's error, `HARError`, or an error that ends a test which has failed.
  @discardableResult
  public func useRecording<Result>(
    _ name: String, hosts: [String] = [], matching: ReplayMatching = .standard,
    timings: Bool = false, redaction: Redaction = .standard,
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: () async throws -> Result
  ) async throws -> Result {
    let site = CallSite(fileID, filePath, line)
    let recording: NamedRecording
    do {
      recording = try NamedRecording(name, hosts: hosts, near: "\(filePath)")
    } catch {
      throw server.context.failAndStop(Misuse.message(of: error), at: site)
    }
    guard !recording.isToBeRecorded else {
      return try await record(
        har: recording.file, hosts: hosts, redaction: redaction, isolation: isolation,
        fileID: fileID, filePath: filePath, line: line, body)
    }
    let options = Replay.Options(matching: matching, playsTimings: timings, redaction: redaction)
    let replay = try load(recording.file, options: options, at: site)
    server.state.withLock { $0.stubs.fallbacks.append(replay) }
    defer {
      server.takeInRequests()
      server.state.withLock { $0.stubs.fallbacks.removeAll { $0 === replay } }
    }
    // Swift 6.0 takes the result of a direct call for one that crosses actors.
    return try await withTaskCancellationHandler(operation: body) {}
  }
}
