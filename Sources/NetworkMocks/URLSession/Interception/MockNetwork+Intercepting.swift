import Foundation

extension MockNetwork {
  /// Sends the requests of `URLSession.shared` to this network while the closure runs.
  ///
  /// Use it for code that takes no session. On Apple's platforms it also reaches the sessions that
  /// the closure makes from the default or ephemeral configuration. On Linux it cannot.
  ///
  /// The shared session belongs to the whole process. So tests that intercept it take turns, and a
  /// parallel test that uses it without intercepting is caught too.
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
    return try Interception.$current.withValue(turn, operation: body)
  }
}
