import Foundation

extension MockNetwork {
  /// A session whose WebSockets go to this network. A socket that no stub matches fails the test.
  public var webSocketSession: MockWebSocketSession { MockWebSocketSession(server: server) }

  /// Adds a WebSocket server for the URLs that match a pattern, which is written as for `stub`.
  ///
  /// It answers only the sockets of `webSocketSession`. Their handshakes are among `requests`.
  @discardableResult
  public func stubWebSocket(
    _ pattern: some URLPatternConvertible,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> WebSocketStub {
    let site = CallSite(fileID, filePath, line)
    return WebSocketStub(
      server.addStub(nil, pattern.urlPattern, isWebSocket: true, at: site), context: server.context)
  }
}
