import Foundation

extension MockNetwork {
  /// Sends the requests of the sessions that nobody injected to this network while the closure runs.
  ///
  /// Use it for code that takes no session: `URLSession.shared`, one that the code makes or has made,
  /// and `Data(contentsOf:)`. A task that the closure starts stays with this network afterwards too.
  ///
  /// Sessions belong to the whole process. So tests that intercept take turns, and a parallel test
  /// that does not is caught too, unless it sends from its own task.
  public func interceptSharedSession<Result>(
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: () async throws -> Result
  ) async rethrows -> Result {
    let turn = Interception(server, at: CallSite(fileID, filePath, line))
    defer { turn.end() }
    _ = await turn.start.outcomeEvenIfCancelled()
    return try await Interception.$current.withValue(turn) { try await body() }
  }

  /// Does the same in a synchronous test, where waiting for a turn blocks the thread.
  public func interceptSharedSession<Result>(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: () throws -> Result
  ) rethrows -> Result {
    let turn = Interception(server, at: CallSite(fileID, filePath, line))
    defer { turn.end() }
    _ = turn.start.block()
    return try Interception.$current.bind(turn, during: body)
  }
}
