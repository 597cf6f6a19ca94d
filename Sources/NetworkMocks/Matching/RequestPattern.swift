/// The requests that a stub or a check applies to.
struct RequestPattern: Sendable {
  let method: HTTPMethod?
  var url: URLPattern
  var matchers: [RequestMatcher] = []

  /// The method and URL for messages, with credentials masked.
  var summary: String {
    (method.map { "\($0) " } ?? "") + Redaction.masking.url(url.text)
  }

  func matchesMethodAndURL(of request: ReceivedRequest) -> Bool {
    (method ?? request.method) == request.method && url.matches(request.url)
  }

  /// This may run the user's closures, so no lock may be held.
  func matches(_ request: ReceivedRequest) -> Bool {
    matchesMethodAndURL(of: request) && matchers.allSatisfy { $0.difference(request) == nil }
  }

  func differences(from request: ReceivedRequest) -> [Difference] {
    var found = url.differences(from: request.url)
    if let method, method != request.method {
      found.insert(
        Difference("The method is \(request.method).", expected: "\(method)", weight: 3), at: 0)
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
}
