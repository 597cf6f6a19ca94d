/// The requests that a stub or a check applies to.
struct RequestPattern: Sendable {
  let method: HTTPMethod?
  var url: URLPattern
  var matchers: [RequestMatcher] = []
  /// Whether it is only for the handshakes of sockets, or never. Nil is for all requests.
  var isWebSocket: Bool?

  /// The method and URL for messages, with credentials masked.
  var summary: String {
    (method.map { "\($0) " } ?? "") + url.text.masked
  }

  func matchesMethodAndURL(of request: ReceivedRequest) -> Bool {
    (method ?? request.method) == request.method
      && (isWebSocket ?? request.isWebSocket) == request.isWebSocket && url.matches(request.url)
  }

  /// This may run the user's closures, so no lock may be held.
  func matches(_ request: ReceivedRequest) -> Bool {
    matchesMethodAndURL(of: request) && matchers.allSatisfy { $0.difference(request) == nil }
  }

  /// Why it cannot be told whether a request matches.
  func doubt(about request: ReceivedRequest) -> String? {
    guard matchers.contains(where: \.needsDecodedBody), matchesMethodAndURL(of: request),
      let problem = request.codingProblem
    else { return nil }
    let misses = matchers.filter { !$0.runsUserCode && $0.difference(request) != nil }
    return !misses.isEmpty && misses.allSatisfy(\.needsDecodedBody) ? problem : nil
  }

  func differences(from request: ReceivedRequest) -> [Difference] {
    var found = url.differences(from: request.url)
    if let method, method != request.method {
      found.insert(
        Difference("The method is \(request.method).", expected: "\(method)", weight: 3), at: 0)
    }
    if let isWebSocket, isWebSocket != request.isWebSocket {
      found.append(
        Difference(
          isWebSocket
            ? "It is for WebSockets, and this is a plain request."
            : "It is for plain requests, and this is a WebSocket.", weight: 3))
    }
    // A user's closure may rely on seeing only the requests that its method and URL let through.
    return found.isEmpty ? matchers.compactMap { $0.difference(request) } : found
  }
}

extension RequestPattern {
  init(_ method: HTTPMethod?, parsing url: String, matchers: [RequestMatcher] = []) throws {
    if let method, !method.description.isHTTPToken {
      throw Misuse("\(method.description.quoted) is not an HTTP method. Use one word, such as GET.")
    }
    try RequestMatcher.validate(matchers)
    self.init(method: method, url: try URLPattern(parsing: url), matchers: matchers)
  }

  /// A stub that matches too little fails its test, but a check for no request would pass. So here
  /// a URL with no path is the whole site, and a path that would be read as a host is refused.
  init(_ method: HTTPMethod?, checking text: String, matchers: [RequestMatcher] = []) throws {
    try self.init(method, parsing: text, matchers: matchers)
    let raw = RawURL(text)
    if raw.path.isEmpty { url.path = .any }
    if raw.scheme == nil, raw.port == nil, !raw.host.isEmpty,
      !raw.host.contains(where: ".*[".utf8.contains), !raw.host.text.equalsIgnoringCase("localhost")
    {
      throw Misuse(
        "\(text.masked.quoted) would be read as the host \(raw.host.text.quoted). "
          + "Begin a path with \"/\", or a host with its scheme.")
    }
  }
}
