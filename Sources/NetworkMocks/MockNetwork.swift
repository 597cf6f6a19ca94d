import Foundation

/// A network of the test's own, under a real `URLSession`.
///
/// Each network has its own stubs, requests and cookies, so tests can run in parallel. A request
/// that nothing answers fails the test, and never reaches the real network.
///
/// ```swift
/// let network = MockNetwork()
/// network.stub(.get, "https://api.example.com/users/:id").json(["name": "Ada"])
/// let client = UserClient(session: network.session)
/// ```
public final class MockNetwork: Sendable {
  let server: Server
  private let sharedSession = Locked<URLSession?>(nil)

  /// Makes a network with no stubs.
  ///
  /// With a timeline, delays and timeouts pass in virtual time and show in the transcript. A stub
  /// with no delay answers without the timeline being advanced.
  public init(
    timeline: Timeline? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    let context = MockContext("MockNetwork", kind: .network, timeline: timeline, at: site)
    let simulation = SimulatedSessions.current
    server = Server(context, simulatedBy: simulation?.timeline)
    simulation?.adopt(server)
    #if canImport(FoundationNetworking)
      _ = PrivateDetails.missing
      // A simulation runs the sessions' queue itself before it moves time.
      if !server.isSimulated { _ = server.context.timeline?.participant { SessionQueueFence() } }
    #elseif os(watchOS)
      server.context.fail(
        "On watchOS, URLSession ignores a custom URLProtocol, so requests would reach the real "
          + "network. Use MockURLSession, or run this test on another platform.")
    #else
      _ = RealWork.run { ResumeSwizzler.problem }
    #endif
  }

  /// A session whose requests go to this network. It keeps the network's stubs alive.
  public var session: URLSession {
    sharedSession.withLock { stored in
      if let stored { return stored }
      let base = server.template.value.copy() as? URLSessionConfiguration ?? .ephemeral
      let session = URLSession(configuration: connect(base, through: server.protocolClass))
      stored = session
      return session
    }
  }

  /// A new configuration whose sessions send their requests to this network.
  ///
  /// Change what you like but `protocolClasses`. Its `urlCache` stands for the network's and keeps
  /// the stubs alive, so if you replace that, hold on to the network yourself.
  public var configuration: URLSessionConfiguration {
    connect(.ephemeral, through: server.shareClass())
  }

  private func connect(_ configuration: URLSessionConfiguration, through protocolClass: AnyClass)
    -> URLSessionConfiguration
  {
    configuration.protocolClasses = [protocolClass]
    configuration.httpCookieStorage = server.cookieStorage
    configuration.urlCache = ServerAnchor(server)
    return configuration
  }

  /// The real-time limits on this network's waits. They are its timeline's, if it has one.
  public var limits: Timeline.Limits {
    get { server.context.limits }
    set { server.context.limits = newValue }
  }

  /// The cookies of this network's sessions. They expire on its timeline, if it has one.
  public var cookieStorage: HTTPCookieStorage? {
    server.cookies?.removeExpired()
    return server.cookieStorage
  }

  /// The HTTP cache of `session`, and of the sessions made from `configuration`. It starts as `nil`.
  ///
  /// Outside a simulation it also stands in for `URLCache.shared`, which all tests would share.
  public var urlCache: URLCache? {
    get { server.state.withLock { $0.urlCache } }
    set { server.state.replace(\.urlCache, with: newValue) }
  }

  /// Answers the requests that no stub matches. An error that it throws fails the request.
  ///
  /// It runs on a thread of its own, with the request's `httpBody` filled in. An `#expect` inside
  /// it counts for the test that set it.
  public var requestHandler: (@Sendable (URLRequest) throws -> (HTTPURLResponse, Data))? {
    get { server.state.withLock { $0.handler?.answer } }
    set {
      server.context.checkOwner()
      let handler = newValue.map { Server.Handler(answer: $0, scope: TestScope()) }
      server.state.replace(\.handler, with: handler)
    }
  }

  /// Adds a stub for the URLs that match a pattern, whatever their method.
  ///
  /// See `stub(_:_:)` for how to write the pattern.
  @discardableResult
  public func stub(
    _ pattern: some URLPatternConvertible,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> NetworkStub {
    server.addStub(nil, pattern.urlPattern, at: CallSite(fileID, filePath, line))
  }

  /// Adds a stub, which answers 200 with no body until you chain something else to it.
  ///
  /// Of the stubs that match a request and are not used up, the one added last answers.
  ///
  /// A pattern is a URL, compared decoded. `:name` and `*` stand for one path segment and `**` for
  /// any number. `*` also works inside a segment, a host or a query value, and as the port. The
  /// request must have the pattern's query items, in any order, and may have others.
  /// `"/users"` matches on any host, and `"example.com"` matches every path of that host. In
  /// a `URL` value, `*` and `:` stand for themselves.
  @discardableResult
  public func stub(
    _ method: HTTPMethod, _ pattern: some URLPatternConvertible,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> NetworkStub {
    server.addStub(method, pattern.urlPattern, at: CallSite(fileID, filePath, line))
  }

  /// Gives every later request a latency and a bandwidth, unless its stub has its own.
  public func simulate(
    _ conditions: NetworkConditions,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    server.context.checkOwner(at: site)
    guard conditions.isAccepted(by: server.context, at: site) else { return }
    server.state.withLock { $0.conditions = conditions }
    server.updateConnectivity()
  }

  /// What the app takes in place of an `NWPathMonitor`. It follows `goOffline()`, `goOnline()` and
  /// `simulate(_:)`.
  public var connectivityMonitor: MockConnectivityMonitor { server.connectivityMonitor }

  /// Whether a request that is sent while the network is offline waits for `goOnline()`.
  ///
  /// It applies to every session, as a session's own `waitsForConnectivity` does to that one. Linux
  /// has no such setting. The request then times out only by `timeoutIntervalForResource`.
  public var waitsForConnectivity: Bool {
    get { server.state.withLock { $0.waitsForConnectivity } }
    set { server.state.withLock { $0.waitsForConnectivity = newValue } }
  }

  /// Fails the requests in flight and the open sockets with `networkConnectionLost`, and later ones
  /// with `notConnectedToInternet`.
  ///
  /// Such an attempt is among `requests` and fails `expectNoRequest`. It uses up no stub, and
  /// satisfies no `expectRequest`.
  public func goOffline() {
    for exchange in setOffline(true) { exchange.networkWentAway() }
    for socket in server.openSockets { socket.drop() }
    server.updateConnectivity()
  }

  /// Lets requests through again after `goOffline()`.
  public func goOnline() {
    for exchange in setOffline(false) { exchange.networkCameBack() }
    // From now on, a test that waits for a request means one that gets through.
    let lost = Set(server.state.value.attempts.lazy.filter { $0.sentAt == nil }.map(\.id))
    if !lost.isEmpty { server.mailbox.discard { lost.contains(ObjectIdentifier($0)) } }
    server.updateConnectivity()
  }

  /// Returns the exchanges in flight, in order. Those that were just resumed are among them.
  private func setOffline(_ isOffline: Bool) -> [Exchange] {
    server.context.checkOwner()
    server.takeInRequests()
    // The lines of the requests so far come before this one.
    server.context.runtime.races?.acceptLines()
    server.context.note(isOffline ? "went offline" : "went online")
    return server.state.withLock { state in
      state.isOffline = isOffline
      return state.inFlight.sorted { $0.key < $1.key }.map(\.value)
    }
  }
}
