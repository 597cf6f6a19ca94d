import Foundation

/// Sends the sessions that nobody injected to the network of the simulation that uses them.
package enum SimulatedSessions {
  /// The network that was made last in one simulation.
  private final class Newest: TimelineParticipant {
    let server = Locked<Server?>(nil)

    func reconcile() {}
  }

  /// Makes `server` the network of the simulation that the caller is in, if it is in one.
  static func adopt(_ server: Server) {
    guard let timeline = Timeline.simulated, !timeline.hasEnded else { return }
    timeline.participant { Newest() }.server.replace(with: server)
  }

  static func server(of timeline: Timeline?) -> Server? {
    timeline?.participant(Newest.self)?.server.value
  }

  #if canImport(FoundationNetworking)
    /// Lets the sessions of a configuration tell whether a simulation is calling.
    package static func prepare(_ configuration: URLSessionConfiguration) -> URLSessionConfiguration
    {
      configuration.protocolClasses =
        [SimulatedSessionProtocol.self] + (configuration.protocolClasses ?? [])
      return configuration
    }

    /// Call it once, outside any simulation. Code may have kept the real shared session.
    package static func install() {
      _ = (PrivateDetails.missing, prepare(URLSession.shared.configuration))
    }

    /// Whether a request made here would go to a simulation.
    package static func reaches(_ configuration: URLSessionConfiguration) -> Bool {
      Timeline.simulated != nil
        && configuration.protocolClasses?.contains { $0 == SimulatedSessionProtocol.self } == true
    }
  #endif
}

#if canImport(FoundationNetworking)
  /// Takes the requests that are made inside a simulation, and leaves all others alone.
  final class SimulatedSessionProtocol: MockURLProtocol {
    /// Foundation makes the protocol as part of the work that resumed the task.
    private let simulated = SimulatedSessions.server(of: Timeline.simulated)

    override var server: Server? { simulated }

    override var absence: String { "Its simulation has no MockNetwork, or has ended." }

    override class func canInit(with request: URLRequest) -> Bool {
      guard let timeline = Timeline.simulated, !isLocal(request) else { return false }
      guard SimulatedSessions.server(of: timeline) == nil else { return true }
      let received = ReceivedRequest(request)
      MockContext(kind: .network, of: timeline).fail(
        """
        \(received.summary) was not sent, because the simulation has no network.

        Make one inside the simulation, before the code sends its request:
          let network = MockNetwork()
          \(UnmatchedRequest.stubLine(for: received))
        """, cause: received.summary)
      return true
    }
  }
#endif
