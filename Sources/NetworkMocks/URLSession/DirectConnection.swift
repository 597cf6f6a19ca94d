import Foundation

/// The connection on Apple's platforms, whose `URLSession` does what a `URLProtocol` asks of it.
///
/// It is portable, so that it can be tested anywhere against a client of the test's own.
final class DirectConnection: Connection {
  typealias Scheduler = @Sendable (@escaping @Sendable () -> Void) -> Void

  private struct Link {
    let loader: URLProtocol
    var onCancel: (@Sendable () -> Void)?
    /// Set while the session considers a redirect, when a stop is no cancellation.
    var onStopInRedirect: (@Sendable () -> Void)?
  }

  let settings: SessionSettings
  /// Why the request cannot be mocked.
  let refusal: String?

  private let request: URLRequest
  private let onClientThread: Scheduler
  /// Nil once the request is over.
  private let link: Locked<Link?>

  init(
    _ loader: URLProtocol, route: Route, onClientThread: @escaping Scheduler
  ) {
    settings = route.settings ?? SessionSettings(cookies: route.server?.cookies)
    refusal = loader.task is URLSessionWebSocketTask ? Self.webSocketRefusal : nil
    request = loader.request
    self.onClientThread = onClientThread
    link = Locked(Link(loader: loader))
  }

  func open(
    onCancel: @escaping @Sendable () -> Void,
    then receive: @escaping @Sendable (Result<URLRequest, URLError>) -> Void
  ) {
    link.withLock { $0?.onCancel = onCancel }
    settings.addingCookies(to: request, ifItHasNone: true)
      .readBody(from: request.httpBodyStream, then: receive)
  }

  func deliver(_ deliveries: [Delivery]) {
    for delivery in deliveries {
      withClient { [link] client, loader in
        switch delivery {
        // A protocol has no way to tell the session of an upload's progress.
        case .sent: break
        case .head(let response):
          client.urlProtocol(loader, didReceive: response, cacheStoragePolicy: .notAllowed)
        case .body(let data):
          client.urlProtocol(loader, didLoad: data)
        case .end:
          link.replace(with: nil)
          client.urlProtocolDidFinishLoading(loader)
        case .failure(let error):
          link.replace(with: nil)
          client.urlProtocol(loader, didFailWithError: error)
        }
      }
    }
  }

  // A session that follows stops this protocol. One whose delegate declines says nothing, and needs
  // the response. Sent any sooner than at rest, that response can overtake the redirect.
  func redirect(
    to request: URLRequest, after response: HTTPURLResponse, in context: MockContext,
    decide: @escaping @Sendable (RedirectDecision) -> Void
  ) {
    withClient { [link] client, loader in
      let releaseTime = context.holdTime(for: "the session's answer to a redirect")
      link.withLock { $0?.onStopInRedirect = { decide(.takenOver) } }
      client.urlProtocol(loader, wasRedirectedTo: request, redirectResponse: response)
      Task.detached {
        await context.runtime.awaitIdle()
        let isDeclined = link.withLock { link in
          link?.onStopInRedirect = nil
          return link != nil
        }
        if isDeclined { decide(.declined) }
        releaseTime()
      }
    }
  }

  func ask(_ challenge: URLAuthenticationChallenge) {
    // A challenge is immutable.
    let challenge = UncheckedSendable(challenge)
    withClient { $0.urlProtocol($1, didReceive: challenge.value) }
  }

  func stop() {
    guard let link = link.replace(with: nil) else { return }
    (link.onStopInRedirect ?? link.onCancel)?()
  }

  func resume() {}

  func refuse(with error: URLError) { deliver([.failure(error)]) }

  private func withClient(_ call: @escaping @Sendable (any URLProtocolClient, URLProtocol) -> Void)
  {
    onClientThread { [link] in
      if let loader = link.value?.loader, let client = loader.client { call(client, loader) }
    }
  }
}
