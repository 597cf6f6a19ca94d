import Foundation

/// What the mock honours of a session's configuration.
struct SessionSettings: Sendable {
  static let defaultRequestTimeout: TimeInterval = 60
  static let defaultResourceTimeout: TimeInterval = 7 * 86_400

  var requestTimeout = defaultRequestTimeout
  var resourceTimeout = defaultResourceTimeout
  var cookies: CookieJar?
  var sendsCookies = true
  var acceptsCookies = true
  var credentialStorage: URLCredentialStorage?
  var cache = HTTPCache()
  var waitsForConnectivity = false

  /// How long a request may go without receiving anything.
  func idleTimeout(of request: URLRequest) -> TimeInterval {
    request.timeoutInterval == Self.defaultRequestTimeout ? requestTimeout : request.timeoutInterval
  }

  /// The request with the stored cookies for its URL, if there are any.
  func addingCookies(to request: URLRequest, ifItHasNone: Bool = false) -> URLRequest {
    guard sendsCookies, request.httpShouldHandleCookies, let url = request.url,
      let header = cookies?.header(for: url),
      !ifItHasNone || request.value(forHTTPHeaderField: "Cookie") == nil
    else { return request }
    var request = request
    request.setValue(header, forHTTPHeaderField: "Cookie")
    return request
  }

  /// Whether the request's cookies came from a storage, and not from the code that sent it.
  func suppliedCookies(of request: URLRequest, from storage: HTTPCookieStorage? = nil) -> Bool {
    guard let header = request.value(forHTTPHeaderField: "Cookie"), let url = request.url,
      sendsCookies, request.httpShouldHandleCookies
    else { return false }
    let stored = ((storage ?? cookies?.storage)?.cookies(for: url) ?? []).map(\.pair)
    return Set(stored).union(cookies?.expiredPairs ?? []).isSuperset(
      of: header.components(separatedBy: "; "))
  }

  func storedCredential(for space: URLProtectionSpace) -> URLCredential? {
    // On Linux a protection space equals only itself, so the stored one must be found by its parts.
    let stored = credentialStorage?.allCredentials.keys.first {
      ($0.host, $0.port, $0.realm) == (space.host, space.port, space.realm)
    }
    return stored.flatMap { credentialStorage?.defaultCredential(for: $0) }
  }

  func storeCookies(of plan: ResponsePlan, for request: URLRequest) {
    for value in plan.headers.values(of: "Set-Cookie")
    where !plan.isFromCache && acceptsCookies && request.httpShouldHandleCookies {
      cookies?.store(value, sentAt: plan.recordingDate, for: request)
    }
  }
}
