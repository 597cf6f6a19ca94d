import Foundation

extension MockNetwork {
  /// Lets the requests that no stub matches go to these real hosts.
  ///
  /// A host is written like `"api.example.com"`, `"*.example.com"` or `"localhost:8080"`. Each hop
  /// of a redirect is checked. Virtual time stands still while a real request is in flight.
  public func passThrough(
    hosts: [String],
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    server.context.checkOwner(at: site)
    do {
      let passThrough = try PassThrough(hosts: hosts, recorder: nil)
      server.state.withLock { $0.passThroughs.insert(passThrough, at: 0) }
    } catch {
      server.context.fail(Misuse.message(of: error), at: site)
      server.state.withLock { $0.hasRefusedStub = true }
    }
  }

  /// Lets requests through to real hosts while the closure runs, then writes them to a HAR file.
  ///
  /// Hosts are named as for `passThrough(hosts:)`. Stubs still answer first, and are not recorded.
  /// Entries are sorted by URL, credentials are redacted, and the file is replaced atomically.
  ///
  /// - Throws: The closure's error, or `HARError` if nothing was recorded, a real request failed,
  ///   `redaction` does not say whether a doubtful value is a secret, or the file cannot be written.
  ///   The old file then stays as it was.
  @discardableResult
  public func record<Result>(
    har file: URL, hosts: [String], redaction: Redaction = .standard,
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: () async throws -> Result
  ) async throws -> Result {
    let (result, entries) = try await record(
      for: file, hosts: hosts, at: CallSite(fileID, filePath, line), body)
    try HARWriter.write(entries, to: file, redaction: redaction)
    return result
  }

  private func record<Result>(
    for file: URL, hosts: [String], at site: CallSite,
    isolation: isolated (any Actor)? = #isolation,
    _ body: () async throws -> Result
  ) async throws -> (Result, [HARWriter.Entry]) {
    server.context.checkOwner(at: site)
    guard file.isFileURL else { throw HARError(file, "It is not a file. Pass a file URL.") }
    let recorder = Recorder()
    let passThrough: PassThrough
    do {
      passThrough = try PassThrough(hosts: hosts, recorder: recorder)
    } catch {
      throw HARError(file, Misuse.message(of: error))
    }
    let result: Result
    do {
      server.state.withLock { $0.passThroughs.append(passThrough) }
      defer {
        server.takeInRequests()
        server.state.withLock { $0.passThroughs.removeAll { $0 === passThrough } }
      }
      // Swift 6.0 takes the result of a direct call for one that crosses actors.
      result = try await withTaskCancellationHandler(operation: body) {}
    }
    let records = await recorder.finish(in: server.context.runtime)
    try Task.checkCancellation()
    return (result, try HARWriter.entries(of: records, for: file))
  }

  // MARK: Replaying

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
  ///   - timings: Whether each response takes the time that was recorded. Server-sent events are
  ///     spread evenly over it.
  ///   - redaction: Which values of an export's request bodies are secrets, and may differ.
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

  /// When the recording that is being replayed began, or `nil` if there is none or it has no dates.
  ///
  /// Set the timeline's date to it, so that the recording's tokens have not expired. While a
  /// recording is being made it is the real date, so the same line serves then too.
  public var recordingDate: Date? {
    let (isRecording, source) = server.state.withLock {
      ($0.passThroughs.contains(where: \.isRecording), $0.stubs.sources.last)
    }
    return isRecording ? RealWork.run { Date() } : (source as? Replay)?.date
  }

  func load(_ file: URL, options: Replay.Options, at site: CallSite) throws -> Replay {
    server.context.checkOwner(at: site)
    return try Replay(HARFile(at: file), options: options, context: server.context, at: site)
  }

  // MARK: Named recordings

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
  ///   - redaction: Which values are secrets, to be left out of the file, and which are data.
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
    let options = Replay.Options(matching: matching, playsTimings: timings, redaction: redaction)
    guard !recording.isToBeRecorded else {
      let (result, entries) = try await record(for: recording.file, hosts: hosts, at: site, body)
      try SharedRecordings.add(entries, to: recording.file, options: options)
      return result
    }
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
