import Foundation

extension MockNetwork {
  /// Answers requests from a HAR file that a browser, a proxy or `record(har:hosts:_:)` wrote.
  ///
  /// An entry answers a request with its method, its URL with exactly its query, and its GraphQL
  /// operation. Entries that share those answer in order, those with the request's body first, and
  /// the last one repeats. Stubs that you add later take precedence.
  ///
  /// - Parameters:
  ///   - file: A file of up to 1 GiB.
  ///   - timings: Whether each response takes the time that was recorded.
  ///   - redaction: The rules that the file was recorded with, for comparing request bodies.
  ///   - fileID: The caller's file.
  ///   - filePath: The caller's path.
  ///   - line: The caller's line.
  /// - Throws: `HARError`, in which case nothing is added.
  public func replay(
    har file: URL, timings: Bool = false, redaction: Redaction = .standard,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) throws {
    let site = CallSite(fileID, filePath, line)
    server.context.checkOwner(at: site)
    let name = file.lastPathComponent
    let stubs = try Self.calls(in: HARFile.entries(at: file)).map { pattern, entries in
      let call = ReplayedCall(entries, playsTimings: timings, redaction: redaction)
      let stub = NetworkStub(pattern, recording: name, context: server.context, at: site)
      return (stub.edit { $0.source = .lookedUp { call.plan(for: $0) } }, pattern.url)
    }
    server.state.withLock { state in
      for (stub, url) in stubs { state.stubs.add(stub, for: url) }
    }
  }

  private struct CallKey: Hashable {
    let method: HTTPMethod
    var url: URLParts
    let operation: String?
  }

  private static func calls(in entries: [HAREntry]) throws -> [(RequestPattern, [HAREntry])] {
    var positions: [CallKey: Int] = [:]
    var calls: [(pattern: RequestPattern, entries: [HAREntry])] = []
    for entry in entries {
      let operation = GraphQLCall.operation(inBody: entry.requestBody)
      var key = CallKey(
        method: HTTPMethod(entry.method), url: URLParts(entry.url), operation: operation)
      key.url.query.sort { ($0.name, $0.value) < ($1.name, $1.value) }
      if let position = positions[key] {
        calls[position].entries.append(entry)
      } else {
        positions[key] = calls.count
        let pattern = RequestPattern(
          method: key.method, url: try URLPattern(recorded: entry.url),
          matchers: operation.map { [.graphQL($0)] } ?? [])
        calls.append((pattern, [entry]))
      }
    }
    // The stub added last wins, and one for a named operation must win over one for any body.
    return calls.filter(\.pattern.matchers.isEmpty) + calls.filter { !$0.pattern.matchers.isEmpty }
  }
}
