import Foundation

/// What takes over a WebSocket whose handshake a plan accepts.
protocol Upgrade: Sendable {}

/// Everything about how one request is answered.
struct ResponsePlan: Sendable {
  typealias Computation = @Sendable (URLRequest, [String: String]) async throws -> MockResponse

  enum Source: Sendable {
    /// The plan's own status, headers and body.
    case fixed
    /// An error that is delivered as it is.
    case failure(any Error)
    /// An error that gets the request's URL, as those of `URLSession` do.
    case transportFailure(URLError.Code)
    case silence
    case computed(Computation, TestScope)
    case lookedUp(@Sendable (ReceivedRequest) -> ResponsePlan)
  }

  enum Ending: Sendable {
    case complete
    case dropped(afterBytes: Int?)
    case leftOpen
    case live(MockLiveStream)
  }

  var source = Source.fixed
  var statusCode = 200
  var headers = HeaderFields()
  /// The type that the body implies, which a header overrides.
  var contentType: String?
  var body = Data()
  /// The pieces of a body that is streamed, in place of `body`.
  var streamed: [Chunk]?
  var ending = Ending.complete
  var rules = AnswerRules<NetworkFailure>()
  var conditions: NetworkConditions?
  var upgrade: (any Upgrade)?
  /// The response that a `requestHandler` made, which is delivered as it is.
  var prebuilt: HTTPURLResponse?
  /// Whether the body has been decoded already, whatever `Content-Encoding` says.
  var isDecoded = false
  /// Whether the session's cache gave it, and no server.
  var isFromCache = false
  /// Whether it is a `NetworkFailure`, which accepts no socket whatever its status.
  var isFailure = false
  /// When a replayed response was recorded. It and its cookies are as fresh now as they were then.
  var recordingDate: Date?
  var pathParameters: [String: String] = [:]

  /// What a response gives after it has failed the test by being set up wrongly.
  static let broken = ResponsePlan(
    source: .failure(
      URLError(
        .resourceUnavailable,
        userInfo: [NSLocalizedDescriptionKey: "The stub for this request is not valid."])))

  /// A computed plan with the status, headers and ending of the stub that computed it.
  func completing(_ outer: ResponsePlan) -> ResponsePlan {
    var plan = self
    plan.upgrade = outer.upgrade
    if statusCode == 200 { plan.statusCode = outer.statusCode }
    if case .complete = ending { plan.ending = outer.ending }
    if case .live = outer.ending { plan.contentType = contentType ?? outer.contentType }
    plan.headers = HeaderFields(
      outer.headers.fields.filter { headers[$0.name] == nil } + headers.fields)
    return plan
  }

  /// The plan as exploration leaves it: as it is, or turned into one of its failures.
  func withFault(drawnBy context: MockContext, for request: ReceivedRequest) -> ResponsePlan {
    let fault = rules.drawFault(in: context, label: request.summary) { $0.description }
    guard let fault else { return self }
    var plan = self
    fault.apply(to: &plan)
    return plan
  }

  // MARK: HTTP

  // What HTTP makes of a status and its headers. See RFC 9110.

  func response(to request: ReceivedRequest) -> HTTPURLResponse? {
    if let prebuilt { return prebuilt }
    guard let url = request.urlRequest.url else { return nil }
    var fields = headers.dictionary
    if acceptsSocket {
      fields.merge(["Upgrade": "websocket", "Connection": "Upgrade"]) { own, _ in own }
      return HTTPURLResponse(
        url: url, statusCode: 101, httpVersion: "HTTP/1.1", headerFields: fields)
    }
    if let contentType, headers["Content-Type"] == nil { fields["Content-Type"] = contentType }
    if hasKnownLength, headers["Content-Length"] == nil {
      fields["Content-Length"] = "\(body.count)"
    }
    return HTTPURLResponse(
      url: url, statusCode: statusCode, httpVersion: "HTTP/1.1", headerFields: fields)
  }

  var acceptsSocket: Bool {
    upgrade != nil && !isFailure && (statusCode == 200 || statusCode == 101)
  }

  func hasBody(for request: ReceivedRequest) -> Bool {
    allowsBody && request.method != .head
  }

  private var allowsBody: Bool { statusCode != 204 && statusCode != 205 && statusCode != 304 }

  private var hasKnownLength: Bool {
    switch ending {
    case .leftOpen, .live: false
    case .complete, .dropped: allowsBody && streamed == nil
    }
  }

  /// The request that a client sends next, if this is a redirect.
  func redirect(of request: ReceivedRequest) -> URLRequest? {
    guard Self.isRedirect(statusCode), let location = headers["Location"],
      let url = URL(string: location, relativeTo: request.urlRequest.url)?.absoluteURL
    else { return nil }
    var next = request.urlRequest
    next.url = url
    // Apple's session is reported to drop this on every redirect, also within one host.
    var dropped = ["Authorization"]
    if statusCode == 303 && request.method != .head || statusCode < 303 && request.method == .post {
      (next.httpMethod, next.httpBody) = ("GET", nil)
      dropped += [
        "Content-Type", "Content-Length", "Content-Encoding", "Content-Language",
        "Content-Location",
        "Digest", "Last-Modified",
      ]
    }
    let (target, origin) = (URLParts(url.absoluteString), request.url)
    if target.host != origin.host || origin.scheme == "https" && target.scheme != "https" {
      dropped += ["Cookie"]
    } else if headers["Set-Cookie"] != nil {
      dropped += ["Cookie"]
    }
    for name in dropped { next.setValue(nil, forHTTPHeaderField: name) }
    return next
  }

  static func isRedirect(_ statusCode: Int) -> Bool {
    (301...303).contains(statusCode) || (307...308).contains(statusCode)
  }

  /// What a credential is needed for, if this is a Basic challenge.
  func protectionSpace(for request: ReceivedRequest) -> URLProtectionSpace? {
    guard statusCode == 401, let offers = headers["WWW-Authenticate"],
      let basic = offers.range(
        of: "(^|,) *basic( |$)", options: [.regularExpression, .caseInsensitive])
    else { return nil }
    return URLProtectionSpace(
      host: request.url.host, port: request.url.port ?? 0, protocol: request.url.scheme,
      realm: String(offers[basic.upperBound...]).headerParameter("realm"),
      authenticationMethod: NSURLAuthenticationMethodHTTPBasic)
  }
}

extension ResponsePlan {
  init(answering handler: () throws -> (HTTPURLResponse, Data)) {
    do {
      let (response, data) = try handler()
      self.init(
        statusCode: response.statusCode, headers: HeaderFields(of: response), body: data,
        prebuilt: response)
    } catch {
      self.init(source: .failure(error))
    }
  }
}
