import Foundation

/// What replay needs of one entry of a HAR file. See https://w3c.github.io/web-performance/specs/HAR/Overview.html.
struct HAREntry: Sendable {
  var method = ""
  var url = ""
  var requestBody = Data()
  var requestType: String?

  /// Zero or less is a request that failed.
  var status = 0
  var errorText: String?
  var headers = HeaderFields()
  var mimeType: String?
  var body = Data()

  /// The time before the response began, and the time that its body took.
  var wait = Duration.zero
  var receive = Duration.zero

  /// Whether `URLSession` could have sent it. Exports also hold `data:` URLs, tunnels and sockets.
  var isReplayable: Bool {
    URLParts.defaultPort(of: RawURL(url).scheme?.text.lowercased() ?? "") != nil
      && HTTPMethod(method) != HTTPMethod("CONNECT") && !(100..<200).contains(status)
  }

  /// The answer that was recorded, without its timing.
  var plan: ResponsePlan {
    guard status > 0 else { return ResponsePlan(source: .transportFailure(errorCode)) }
    var plan = ResponsePlan(statusCode: status, headers: headers, contentType: mimeType, body: body)
    // These describe the bytes on the wire, and the body is stored decoded.
    plan.headers["Content-Encoding"] = nil
    plan.headers["Transfer-Encoding"] = nil
    if HTTPMethod(method) != .head { plan.headers["Content-Length"] = nil }
    return plan
  }

  /// The nearest `URLError` to what the browser or the proxy wrote.
  private var errorCode: URLError.Code {
    let text = errorText?.lowercased().replacingOccurrences(of: "_", with: " ") ?? ""
    let known: [(words: [String], code: URLError.Code)] = [
      (["disconnected", "offline"], .notConnectedToInternet),
      (["timed out", "timeout"], .timedOut),
      (["not resolved", "unknown host", "nodename", "name or service"], .cannotFindHost),
      (["cert"], .serverCertificateUntrusted),
      (["ssl", "tls"], .secureConnectionFailed),
      (["refused", "unreachable", "connect call failed"], .cannotConnectToHost),
    ]
    return known.first { $0.words.contains(where: text.contains) }?.code ?? .networkConnectionLost
  }
}
