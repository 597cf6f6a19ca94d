import Foundation

/// Where `URLSession` hands a request over. Each subclass leads to one server.
class MockURLProtocol: URLProtocol, MockingProtocol {
  // Foundation calls `startLoading()` and `stopLoading()` on one thread or serial queue.
  private var connection: PlatformConnection?

  #if canImport(FoundationNetworking)
    private var route: Route?
    // Unless the session has a cache of its own, this is called in the task that sent the request.
    class func route(for request: URLRequest) -> Route {
      let server = ServerDirectory.server(of: self)
      return server?.pendingRoutes.take(for: request) ?? Route(fromCallerTo: server)
    }

    required init(
      request: URLRequest, cachedResponse: CachedURLResponse?, client: (any URLProtocolClient)?
    ) {
      route = Self.route(for: request)
      super.init(request: request, cachedResponse: cachedResponse, client: client)
    }
  #else
    class func route(for request: URLRequest) -> Route {
      Route(server: ServerDirectory.server(of: self))
    }

    private lazy var route: Route? = task.flatMap(ResumedTasks.route) ?? Self.route(for: request)
  #endif

  // On Linux this runs in the task that sent the request, where its test is known.
  override class func canInit(with request: URLRequest) -> Bool {
    guard !isLocal(request) else { return false }
    ServerDirectory.reportIfRetired(self, request: request)
    #if canImport(FoundationNetworking)
      // Only a configuration that the user has had can have been given a cache.
      if let server = ServerDirectory.server(of: self),
        server.state.withLock({ $0.hasSharedItsClass })
      {
        server.pendingRoutes.add(Route(fromCallerTo: server), for: request)
      }
    #endif
    return true
  }

  override class func canonicalRequest(for request: URLRequest) -> URLRequest { request }

  static func isLocal(_ request: URLRequest) -> Bool {
    guard let scheme = request.url?.scheme else { return false }
    return scheme.equalsIgnoringCase("data") || scheme.equalsIgnoringCase("file")
  }

  override func startLoading() {
    // Linux starts a protocol again each time its task is resumed.
    guard let route = route.take() else { return connection?.resume() ?? () }
    defer { withExtendedLifetime(route) {} }
    let connection = PlatformConnection(self, route: route)
    self.connection = connection
    guard let refusal = connection.refusal ?? (route.server == nil ? route.absence : nil) else {
      if let server = route.server {
        Exchange(
          server: server, connection: connection, context: route.context, sender: route.sender
        ).start()
      }
      return
    }
    let request = ReceivedRequest(request)
    let message = route.refuse(request, because: refusal)
    connection.refuse(with: request.error(.unsupportedURL, message))
  }

  override func stopLoading() {
    route = nil
    connection?.stop()
  }
}

extension Route {
  /// Fails the test for a request that cannot be mocked, once for each reason. Returns the message.
  @discardableResult
  func refuse(_ request: ReceivedRequest, because reason: String) -> String {
    let message = "\(request.summary) was not sent. \(reason)"
    (context ?? server?.context)?.fail(message, cause: reason)
    return message
  }
}
