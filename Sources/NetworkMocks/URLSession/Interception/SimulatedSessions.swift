import Foundation

/// Sends the sessions that nobody injected to the network of the simulation that uses them.
package enum SimulatedSessions {
  /// The network that was made last in one simulation.
  private final class Newest: Sendable {
    let server = Locked<Server?>(nil)
  }

  /// Makes `server` the network of the simulation that the caller is in, if it is in one.
  static func adopt(_ server: Server) {
    guard let timeline = Timeline.simulated, !timeline.hasEnded else { return }
    let replaced = timeline.participant { Newest() }.server.replace(with: server)
    server.state.withLock { $0.replacedNetwork = replaced?.context.site }
  }

  static func server(of timeline: Timeline?) -> Server? {
    timeline?.participant(Newest.self)?.server.value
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
  static func route(for request: URLRequest, in timeline: Timeline) -> Route {
    if let server = server(of: timeline) { return Route(fromCallerTo: server) }
    let received = ReceivedRequest(request)
    MockContext(kind: .network, of: timeline).fail(
      """
      \(received.summary) was not sent, because the simulation has no network.

      Make one inside the simulation, before the code sends its request:
        let network = MockNetwork()
        \(UnmatchedRequest.stubLine(for: received))
      """, cause: received.summary)
    return Route(server: nil, absence: "Its simulation has no MockNetwork, or has ended.")
  }
}
