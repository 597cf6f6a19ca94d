import Foundation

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
      let stored = cookieStorage?.cookies(for: url), !stored.isEmpty,
      case let cookies = stored.filter({ $0.belongs(with: url) }), !cookies.isEmpty
    else { return request }
    var request = request
    // Longer paths go first. See RFC 6265, section 5.4.
    let pairs = cookies.sorted { ($1.path.utf8.count, $0.name) < ($0.path.utf8.count, $1.name) }
      .map { "\($0.name)=\($0.value)" }
    request.setValue(pairs.joined(separator: "; "), forHTTPHeaderField: "Cookie")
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
  /// The storage on Linux goes by the host alone. See RFC 6265, sections 5.1.4 and 5.4.
  fileprivate func belongs(with url: URL) -> Bool {
    if isSecure, !["https", "wss"].contains(url.scheme?.lowercased()) { return false }
    let folder = path.hasSuffix("/") ? path : path + "/"
    return (RawURL(url.absoluteString).path.text + "/").hasPrefix(folder)
  }
}
