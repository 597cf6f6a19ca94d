import Foundation

/// Leads from the sessions that nobody injected to the network that intercepts or simulates them.
class InterceptingProtocol: MockURLProtocol {
  /// It is never removed, because changing what other tests are using is not safe.
  static func install() { RealWork.run { installation } }

  private static let installation: Void = {
    #if canImport(FoundationNetworking)
      guard PrivateDetails.missing.isEmpty else { return }
      _ = URLProtocol.registerClass(InterceptingProtocol.self)
      BuiltInProtocols.stepAside()
    #else
      _ = URLProtocol.registerClass(InterceptingProtocol.self)
    #endif
    #if canImport(ObjectiveC)
      ConfigurationSwizzler.install()
    #endif
    #if canImport(Darwin)
      _ = (ResumeSwizzler.problem, ResumeSwizzler.newLoaderInstallation)
    #endif
  }()

  #if canImport(FoundationNetworking)
    private static let intercepted = PendingRoutes()

    /// Simulations run side by side, and interceptions take turns.
    private static var pending: PendingRoutes {
      SimulatedSessions.current?.pendingRoutes ?? intercepted
    }

    override class func canInit(with request: URLRequest) -> Bool {
      guard let route = Interception.route(for: request) else { return false }
      pending.add(route, for: request)
      return true
    }

    override class func route(for request: URLRequest) -> Route {
      pending.take(for: request) ?? Interception.route(for: request) ?? Route(server: nil)
    }
  #else
    override class func canInit(with request: URLRequest) -> Bool { Interception.takes(request) }

    override class func canInit(with task: URLSessionTask) -> Bool { takes(task) }

    override class func route(for request: URLRequest) -> Route {
      Interception.route(for: request) ?? MadeSessionProtocol.refusal
    }
  #endif

  /// Apple's sessions ask on a thread that belongs to no test, so what `resume()` decided stands.
  class func takes(_ task: URLSessionTask) -> Bool {
    ResumedTasks.isMocked(task) ?? (task.currentRequest.map { canInit(with: $0) } == true)
  }
}

/// The protocol of a session that was made inside an interception or a simulation, on Apple's systems.
///
/// Such a session may be a lazy singleton, which later tests use too. Between interceptions its
/// requests fail, so that they never reach the real network.
final class MadeSessionProtocol: InterceptingProtocol {
  static let refusal = Route(
    server: nil,
    absence:
      "Its session was made inside interceptSharedSession, so use it only inside such a closure.")

  override class func canInit(with request: URLRequest) -> Bool { !isLocal(request) }
}
