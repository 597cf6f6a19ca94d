import Foundation

// What HTTP makes of a status and its headers. See RFC 9110.
extension ResponsePlan {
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

  private var allowsBody: Bool { statusCode != 204 && statusCode != 304 }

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
