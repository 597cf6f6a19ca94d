import Foundation

/// A connection that goes on as a WebSocket once its handshake is accepted.
protocol UpgradableConnection: Connection {
  func upgrade(after handshake: Handshake)
}

/// What a socket takes over from the exchange that opened it.
struct Handshake: Sendable {
  let request: URLRequest
  let response: HTTPURLResponse
  var upgrade: (any Upgrade)?
  let latency: ClosedRange<Duration>
  let raceKey: String?
}
