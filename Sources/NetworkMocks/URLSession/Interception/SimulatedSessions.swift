import Foundation

/// Sends the sessions that nobody injected to the network of the simulation that uses them.
///
/// There is one for each simulation, and `current` is all that this module knows of simulations.
package final class SimulatedSessions: Sendable {
  /// That of the simulation that the caller is in.
  static var current: SimulatedSessions? {
    Timeline.simulated.map { timeline in timeline.participant { SimulatedSessions(timeline) } }
  }

  let pendingRoutes = PendingRoutes()
  /// Sendable because weak reads are atomic. The timeline owns this object.
  nonisolated(unsafe) private(set) weak var timeline: Timeline?
  /// The network that was made last.
  private let server = Locked<Server?>(nil)

  private init(_ timeline: Timeline) { self.timeline = timeline }

  /// Makes `server` the simulation's network.
  func adopt(_ server: Server) {
    guard timeline?.hasEnded == false else { return }
    let replaced = self.server.replace(with: server)
    server.state.withLock { $0.replacedNetwork = replaced?.context.site }
  }

  static func server(of timeline: Timeline?) -> Server? {
    timeline?.participant(SimulatedSessions.self)?.server.value
  }

  /// Whether the test has named this host with `passThrough`.
  package static func allows(host: String, port: Int?, in timeline: Timeline) -> Bool {
    server(of: timeline)?.state.value.passThroughs.contains { $0.allows(host: host, port: port) }
      == true
  }

  /// Call it once, outside any simulation. Returns why sessions cannot be reached, if they cannot.
  package static func install() -> String? {
    InterceptingProtocol.install()
    #if canImport(FoundationNetworking)
      let order = RealWork.run { SessionTaskOrder.isKept } ? [] : ["a session's table of tasks"]
      return PrivateDetails.problem(missing: PrivateDetails.missing + order)
    #else
      return ResumeSwizzler.problem
    #endif
  }

  /// Fails the test if the simulation has no network.
  func route(for request: URLRequest) -> Route {
    if let server = server.value { return Route(fromCallerTo: server) }
    let received = ReceivedRequest(request)
    let isXCTest = timeline?.reporter.test.isAloneInProcess == true
    let note =
      isXCTest
      ? "A MockNetwork in a stored property does not count, since XCTest initializes that before the simulation begins.\n"
      : ""
    timeline.map { MockContext(kind: .network, of: $0) }?.fail(
      """
      \(received.summary) was not sent, because the simulation has no network.

      \(note)Make one inside the simulation, before the code sends its request:
        let network = MockNetwork()
        \(UnmatchedRequest.stubLine(for: received))
      """, cause: received.summary)
    return Route(server: nil, absence: "Its simulation has no MockNetwork, or has ended.")
  }
}
