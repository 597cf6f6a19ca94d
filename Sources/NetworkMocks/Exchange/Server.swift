import Foundation

/// The state of a `MockNetwork`. It is apart from the network so that a session can hold on to it.
final class Server: Sendable {
  struct Handler: Sendable {
    let answer: @Sendable (URLRequest) throws -> (HTTPURLResponse, Data)
    let scope: TestScope
  }

  struct State {
    var stubs = StubTable()
    var handler: Handler?
    var conditions = NetworkConditions.instant
    var isOffline = false
    var waitsForConnectivity = false
    var jars: [CookieJar] = []
    var passThroughs: [PassThrough] = []
    var urlCache: URLCache?
    /// What stands in for the process's shared cache while `urlCache` is nil.
    var standInCache: URLCache?
    var attempts: [Attempt] = []
    var repeats = RequestRepeats()
    var cancelledRequests: [URLRequest] = []
    /// By order of arrival.
    var inFlight: [Int: Exchange] = [:]
    var sockets: [ObjectIdentifier: (number: Int, socket: any DroppableSocket)] = [:]
    var socketCount = 0
    /// By the address of their task.
    var senders: [ObjectIdentifier?: Sender] = [:]
    /// A stub that could not be added has failed the test, and explains any unmatched request.
    var hasRefusedStub = false
    /// Where the network was made whose place in a simulation this one took.
    var replacedNetwork: CallSite?
    /// Whether a session may exist that does not keep this server alive.
    var hasSharedItsClass = false
  }

  /// For work that may run the user's code, and so must stay off Foundation's queue.
  ///
  /// Without a target, Dispatch would start a thread each time the queue wakes on a busy machine.
  static let cleanUp = DispatchQueue(label: "Understudy.CleanUp", target: .global())

  let context: MockContext
  let state = Locked(State())
  let mailbox = Mailbox<ReceivedRequest>(asyncForm: "try await nextRequest()")
  /// The `respond` closures and handlers whose answers are not scheduled yet.
  let closures = WorkCount()
  /// The requests that have been resumed, and not yet matched or refused.
  let intake = WorkCount()
  let connectivityMonitor = MockConnectivityMonitor()
  /// Whether it was made inside a simulation, whose shared storage and cache are its own.
  let isSimulated: Bool
  /// Whether `Date()` shows the network's time.
  private let isOnSystemClock: Bool
  let pendingRoutes = PendingRoutes()
  let protocolClass: AnyClass
  /// The only public way to a cookie storage of one's own. It is never changed, only copied.
  let template = UncheckedSendable(URLSessionConfiguration.ephemeral)

  var cookieStorage: HTTPCookieStorage? { template.value.httpCookieStorage }

  var cookies: CookieJar? { cookieStorage.map(jar) }

  /// The jar for a session's storage. The shared one belongs to the process, and its cookies also go
  /// to real hosts, so the network's own stands in for it.
  func cookies(in storage: HTTPCookieStorage) -> CookieJar? {
    storage === cookieStorage || storage === RealWork.run({ HTTPCookieStorage.shared })
      ? cookies : jar(for: storage)
  }

  private func jar(for storage: HTTPCookieStorage) -> CookieJar {
    state.withLock { state in
      if let known = state.jars.first(where: { $0.storage === storage }) { return known }
      let jar = CookieJar(storage, context: context, isOnSystemClock: isOnSystemClock)
      state.jars.append(jar)
      return jar
    }
  }

  /// What stands in for the process's shared cache, whose responses other tests would find.
  var sharedCache: URLCache? {
    state.withLock { state in
      if state.urlCache == nil, state.standInCache == nil { state.standInCache = .inMemory() }
      return state.urlCache ?? state.standInCache
    }
  }

  func updateConnectivity() {
    connectivityMonitor.update {
      state.withLock { state in
        NetworkConnectivity(
          isOnline: !state.isOffline, isExpensive: !state.isOffline && state.conditions.isExpensive,
          isConstrained: !state.isOffline && state.conditions.isConstrained)
      }
    }
  }

  init(_ context: MockContext, simulatedBy simulation: Timeline?) {
    self.context = context
    (isSimulated, isOnSystemClock) = (simulation != nil, context.timeline === simulation)
    protocolClass = ServerDirectory.newClass(mayReuse: context.isExplored)
    if isSimulated { template.value.httpCookieStorage = .shared }
    ServerDirectory.add(self)
    AppLifeCycle.add(self)
  }

  deinit {
    ServerDirectory.retire(
      protocolClass, madeAt: context.site,
      isReusable: context.isExplored && !state.withLock { $0.hasSharedItsClass })
    // This may be Foundation's queue, where the deinit of what a closure captured must not run.
    guard state.withLock({ $0.handler != nil || $0.stubs.mayHoldUserCode }) else { return }
    Self.cleanUp.async { [state] in state.replace(with: State()) }
  }

  /// The protocol class, for a configuration that the user can change.
  func shareClass() -> AnyClass {
    state.withLock { $0.hasSharedItsClass = true }
    return protocolClass
  }

  func addStub(_ method: HTTPMethod?, _ url: String, isWebSocket: Bool = false, at site: CallSite)
    -> NetworkStub
  {
    context.checkOwner(at: site)
    do {
      var pattern = try RequestPattern(method, parsing: url)
      pattern.isWebSocket = isWebSocket
      let stub = NetworkStub(pattern, context: context, at: site)
      state.withLock { $0.stubs.add(stub, for: pattern.url) }
      return stub
    } catch {
      context.fail(Misuse.message(of: error), at: site)
      state.withLock { $0.hasRefusedStub = true }
      return NetworkStub(nil, context: context, at: site)
    }
  }

  /// Fails the test, unless the same cause has been reported, and returns the request's error.
  func refuse(_ request: ReceivedRequest, in context: MockContext) -> URLError {
    let state = state.value
    if !state.hasRefusedStub {
      let note = state.replacedNetwork.map {
        "This network, made at \(context.site), has replaced the one made at \($0), whose stubs no "
          + "longer answer. A simulation has one network: make it once, and pass it on."
      }
      context.fail(
        UnmatchedRequest.message(for: request, stubs: state.stubs.all, note: note),
        cause: request.summary)
    }
    return request.error(.resourceUnavailable, UnmatchedRequest.headline(for: request))
  }

  // MARK: Letting requests arrive

  // The user's closures may themselves be waiting for the test, so these waits also end at rest.

  /// A closure that runs while its own request is taken in must not wait for that.
  @TaskLocal static var isInMatchingClosure = false

  /// A wait for the `respond` closures and handlers that are running to schedule their answers.
  var answersScheduled: Wait<Void>? { closures.finished().map(limitToRest) }

  /// Returns once the requests that were already resumed have been filed, and matched or refused.
  ///
  /// - Parameter endingRaces: Whether to match those that wait for the end of the step too. That
  ///   lets timing decide their order, so it is only for a caller who needs their outcome.
  func takeInRequests(endingRaces: Bool = true) {
    #if canImport(FoundationNetworking)
      guard SessionQueueFence.pass() else { return }
    #endif
    guard !Self.isInMatchingClosure else { return }
    repeat {
      _ = intake.finished().map(limitToRest)?.block()
    } while endingRaces && context.runtime.races?.acceptRequests() == true
  }

  private func limitToRest(_ wait: Wait<Void>) -> Wait<Void> {
    context.runtime.watch(wait, for: .answer(within: .zero))
  }

  // MARK: Sockets

  func addSocket(_ socket: any DroppableSocket) {
    let isOffline = state.withLock { state in
      state.socketCount += 1
      state.sockets[ObjectIdentifier(socket)] = (state.socketCount, socket)
      return state.isOffline
    }
    if isOffline { socket.drop() }
  }

  /// In the order in which they were opened.
  var openSockets: [any DroppableSocket] {
    state.withLock { $0.sockets.values }.sorted { $0.number < $1.number }.map(\.socket)
  }

  func removeSocket(_ socket: any DroppableSocket) {
    _ = state.withLock { $0.sockets.removeValue(forKey: ObjectIdentifier(socket)) }
  }
}

/// An open WebSocket, which the server drops when it goes offline.
protocol DroppableSocket: AnyObject, Sendable {
  func drop()
}
