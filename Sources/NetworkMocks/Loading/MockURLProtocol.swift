import Foundation

/// Where `URLSession` hands a request over. Each subclass leads to one server.
class MockURLProtocol: URLProtocol {
  /// Foundation calls `startLoading()` and `stopLoading()` on one thread or serial queue.
  private var connection: PlatformConnection?
  private var hasStarted = false

  var server: Server? { ServerDirectory.server(of: type(of: self)) }

  // This is the only call that runs in the task that sent the request, where its test is known.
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
    if let refusal = connection.refusal ?? (server == nil ? "Its MockNetwork is gone." : nil) {
      let request = ReceivedRequest(request)
      let message = "\(request.summary) was not sent. \(refusal)"
      connection.deliver([.failure(request.error(.unsupportedURL, message))])
    } else if let server {
      Exchange(server: server, connection: connection).start()
    }
  }

  override func stopLoading() {
    hasStarted = true
    connection?.stop()
  }
}
