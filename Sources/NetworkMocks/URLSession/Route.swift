import Foundation

/// Where one request goes, and what is known of who sent it.
struct Route: Sendable {
  /// Nil if the request must fail, for the reason in `absence`.
  let server: Server?
  var absence = "Its MockNetwork is gone."
  /// Tied to the task that sent the request, where the platform shows which that is.
  var context: MockContext?
  var sender: Sender?
  var isSenderCancelled = false
  /// The shared objects of the sender's simulation, which a session's own threads may not be in.
  var simulated: (session: URLSession, cache: URLCache)?
  /// The session's, where a protocol cannot ask for them.
  var settings: SessionSettings?
  /// Makes a check of the requests wait for this one, until the route is released.
  var intake: Intake?

  final class Intake: Sendable {
    private let server: Server
    private let releaseTime: (@Sendable () -> Void)?

    /// With `holdsTime`, virtual time waits for the request too. A thread of Apple's session may
    /// sleep in a call to a daemon before it starts the protocol, and the process then looks idle.
    init(_ server: Server, holdsTime: Bool = false) {
      self.server = server
      releaseTime = holdsTime ? server.context.holdTime(for: "a request that was resumed") : nil
      server.intake.begin()
    }

    deinit {
      server.intake.end()
      releaseTime?()
    }
  }
}

extension Route {
  /// Call this inside the task's `resume()`, from a caller that is known to use this server.
  init(fromCallerTo server: Server?) {
    self.init(
      server: server, context: server?.context.forCaller(), sender: server.flatMap(Sender.current),
      isSenderCancelled: Task.isCancelled,
      simulated: server?.isSimulated == true ? (.shared, .shared) : nil)
  }

  /// What the mock honours of a session's configuration on every platform.
  func settings(of session: URLSession, for task: URLSessionTask?) -> SessionSettings {
    let configuration = session.configuration
    var settings = SessionSettings(
      cookies: configuration.httpCookieStorage.flatMap { server?.cookies(in: $0) },
      cache: HTTPCache(
        storage: cache(of: session, configuredWith: configuration.urlCache),
        policy: configuration.requestCachePolicy, storesResponses: !(task is URLSessionDownloadTask)
      ))
    settings.sendsCookies = configuration.httpShouldSetCookies
    #if canImport(Darwin)
      settings.waitsForConnectivity = configuration.waitsForConnectivity
    #endif
    return settings
  }

  private func cache(of session: URLSession, configuredWith cache: URLCache?) -> URLCache? {
    if cache is ServerAnchor { return server?.state.withLock { $0.urlCache } }
    let isShared =
      session === simulated?.session
      || RealWork.run { session === URLSession.shared || cache != nil && cache === URLCache.shared }
    return isShared ? simulated?.cache ?? server?.sharedCache : cache
  }
}
