internal import CUnderstudyZlib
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

  /// Tells requests apart by method and URL, then by stub, then by body.
  func raceKey(for request: ReceivedRequest) -> String {
    let place = Array(stubs.reversed()).lastIndex { $0.mayAnswer(request) }
    var body = request.body
    // An encoder may write the members of an object in any order.
    if !body.isEmpty, let json = try? JSONSerialization.jsonObject(with: body) {
      body = (try? JSONSerialization.data(withJSONObject: json, options: .sortedKeys)) ?? body
    }
    let checksum = body.withUnsafeBytes {
      crc32(0, $0.bindMemory(to: UInt8.self).baseAddress, UInt32(clamping: $0.count))
    }
    let start = String(decoding: body.prefix(4096), as: UTF8.self)
    return "\(request.summary)\0\(place ?? 0)\0\(start)\0\(checksum)"
  }
}
