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
  /// - Throws: The closure's error, or `HARError` if nothing was recorded, a real request failed or
  ///   the file cannot be written. The old file then stays as it was.
  @discardableResult
  public func record<Result>(
    har file: URL, hosts: [String], redaction: Redaction = .standard,
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: () async throws -> Result
  ) async throws -> Result {
    server.context.checkOwner(at: CallSite(fileID, filePath, line))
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
    let records = await recorder.finish(limitedBy: server.context.waits)
    try Task.checkCancellation()
    try HARWriter.write(records, to: file, redaction: redaction)
    return result
  }
}
