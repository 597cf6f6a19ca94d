import Foundation

/// What could answer a request at the moment it arrived.
struct Responders: Sendable {
  let stubs: StubTable.Candidates
  let handler: Server.Handler?
  let passThrough: PassThrough?
  let conditions: NetworkConditions
  let isOffline: Bool
  let waitsForConnectivity: Bool

  init(_ server: Server.State, for request: ReceivedRequest) {
    stubs = server.stubs.candidates(for: request)
    handler = request.isWebSocket ? nil : server.handler
    passThrough =
      request.isWebSocket || server.passThroughs.isEmpty
      ? nil : server.passThroughs.last { $0.allows(request.url) }
    conditions = server.conditions
    isOffline = server.isOffline
    waitsForConnectivity = server.waitsForConnectivity
  }

}
