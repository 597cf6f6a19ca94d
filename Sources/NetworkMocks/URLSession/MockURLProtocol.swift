import Foundation

/// Where `URLSession` hands a request over. Each subclass leads to one server.
class MockURLProtocol: URLProtocol, MockingProtocol {
  /// Foundation calls `startLoading()` and `stopLoading()` on one thread or serial queue.
  private var connection: PlatformConnection?
  private var hasStarted = false

  var server: Server? { ServerDirectory.server(of: type(of: self)) }

  /// Tied to the task that sent the request, where the platform shows which that is.
  private var context: MockContext?
  private var sender: Sender?

  /// Whether the caller may be another test, which must not be taken for the network's user.
  var mayBeForAnotherTest: Bool { false }

  #if canImport(FoundationNetworking)
    private let isSenderCancelled = Task.isCancelled

    // Foundation makes the protocol inside `resume()`, and so in the task that sent the request.
    required init(
      request: URLRequest, cachedResponse: CachedURLResponse?, client: (any URLProtocolClient)?
    ) {
      super.init(request: request, cachedResponse: cachedResponse, client: client)
      guard let server, !mayBeForAnotherTest else { return }
      (context, sender) = (server.context.forCaller(), Sender.current(for: server))
    }
  #endif

  /// Why a request fails if there is no server.
  var absence: String { "Its MockNetwork is gone." }

  // On Linux this runs in the task that sent the request, where its test is known.
  override class func canInit(with request: URLRequest) -> Bool {
    guard !isLocal(request) else { return false }
    ServerDirectory.reportIfRetired(self, request: request)
    return true
  }

  override class func canonicalRequest(for request: URLRequest) -> URLRequest { request }

  static func isLocal(_ request: URLRequest) -> Bool {
    guard let scheme = request.url?.scheme else { return false }
    return scheme.equalsIgnoringCase("data") || scheme.equalsIgnoringCase("file")
  }

  override func startLoading() {
    // Linux starts a protocol again each time its task is resumed.
    guard !hasStarted else { return connection?.resume() ?? () }
    hasStarted = true
    let server = server
    let connection = PlatformConnection(self, cookieStorage: server?.cookieStorage)
    self.connection = connection
    #if canImport(FoundationNetworking)
      if isSenderCancelled { connection.noteThatSenderIsCancelled() }
    #endif
    if let refusal = connection.refusal ?? (server == nil ? absence : nil) {
      let request = ReceivedRequest(request)
      let message = "\(request.summary) was not sent. \(refusal)"
      if connection.isBroken {
        server?.context.fail(message, cause: refusal)
      } else {
        server?.record(request, refusedWith: message)
      }
      connection.refuse(with: request.error(.unsupportedURL, message))
    } else if let server {
      Exchange(server: server, connection: connection, context: context, sender: sender).start()
    }
  }

  override func stopLoading() {
    hasStarted = true
    connection?.stop()
  }
}
