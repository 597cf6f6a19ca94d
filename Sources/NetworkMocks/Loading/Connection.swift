import Foundation

#if canImport(FoundationNetworking)
  typealias PlatformConnection = EmulatedConnection
#else
  typealias PlatformConnection = DirectConnection
#endif

/// The client's end of a request. It hides how each platform's `URLSession` treats a `URLProtocol`.
///
/// Its methods may be called from any thread. After the last delivery or a cancellation, they do
/// nothing.
protocol Connection: AnyObject, Sendable {
  var settings: SessionSettings { get }

  /// Produces the request as a server would get it, with its body in `httpBody`.
  func open(
    onCancel: @escaping @Sendable () -> Void,
    then receive: @escaping @Sendable (Result<URLRequest, URLError>) -> Void)

  func deliver(_ deliveries: [Delivery])

  /// Offers a redirect to the session and its delegate.
  func redirect(
    to request: URLRequest, after response: HTTPURLResponse, in context: MockContext,
    decide: @escaping @Sendable (RedirectDecision) -> Void)

  /// Asks for a credential. The challenge's sender gets the answer.
  func ask(_ challenge: URLAuthenticationChallenge)
}

/// What became of a redirect.
enum RedirectDecision: Sendable {
  /// The mock sends the next request.
  case follow(URLRequest)
  /// The session sends it, through a connection of its own.
  case takenOver
  /// The client gets the redirect's own response.
  case declined
}

/// One thing that arrives at the client.
enum Delivery: Sendable {
  case head(HTTPURLResponse)
  case body(Data)
  case end
  case failure(any Error)
}

/// What the mock honours of a session's configuration.
struct SessionSettings: Sendable {
  static let defaultRequestTimeout: TimeInterval = 60
  static let defaultResourceTimeout: TimeInterval = 7 * 86_400

  var requestTimeout = defaultRequestTimeout
  var resourceTimeout = defaultResourceTimeout
  var cookieStorage: HTTPCookieStorage?
  var sendsCookies = true
  var acceptsCookies = true
  var credentialStorage: URLCredentialStorage?

  /// How long a request may go without receiving anything.
  func idleTimeout(of request: URLRequest) -> TimeInterval {
    request.timeoutInterval == Self.defaultRequestTimeout ? requestTimeout : request.timeoutInterval
  }

  /// The request with the stored cookies for its URL, if there are any.
  func addingCookies(to request: URLRequest) -> URLRequest {
    guard sendsCookies, request.httpShouldHandleCookies, let url = request.url,
      let cookies = cookieStorage?.cookies(for: url)?.filter({ $0.isForPath(of: url) }),
      !cookies.isEmpty
    else { return request }
    var request = request
    let header = HTTPCookie.requestHeaderFields(with: cookies.sorted { $0.name < $1.name })
    request.setValue(header["Cookie"], forHTTPHeaderField: "Cookie")
    return request
  }

  /// Whether the request's cookies came from the storage, and not from the code that sent it.
  func suppliedCookies(of request: URLRequest) -> Bool {
    guard let header = request.value(forHTTPHeaderField: "Cookie"), let url = request.url,
      sendsCookies, request.httpShouldHandleCookies
    else {
      return false
    }
    let stored = Set((cookieStorage?.cookies(for: url) ?? []).map { "\($0.name)=\($0.value)" })
    return stored.isSuperset(of: header.components(separatedBy: "; "))
  }

  func storedCredential(for space: URLProtectionSpace) -> URLCredential? {
    // On Linux a protection space equals only itself, so the stored one must be found by its parts.
    let stored = credentialStorage?.allCredentials.keys.first {
      ($0.host, $0.port, $0.realm) == (space.host, space.port, space.realm)
    }
    return stored.flatMap { credentialStorage?.defaultCredential(for: $0) }
  }

  func storeCookies(of headers: HeaderFields, for request: URLRequest) {
    for value in headers.values(of: "Set-Cookie") {
      guard acceptsCookies, request.httpShouldHandleCookies, let url = request.url else { return }
      let cookies = HTTPCookie.cookies(withResponseHeaderFields: ["Set-Cookie": value], for: url)
      cookieStorage?.setCookies(cookies, for: url, mainDocumentURL: request.mainDocumentURL)
    }
  }
}

extension HTTPCookie {
  /// The storage on Linux goes by the host alone. See RFC 6265, section 5.1.4.
  fileprivate func isForPath(of url: URL) -> Bool {
    let folder = path.hasSuffix("/") ? path : path + "/"
    return (RawURL(url.absoluteString).path.text + "/").hasPrefix(folder)
  }
}
