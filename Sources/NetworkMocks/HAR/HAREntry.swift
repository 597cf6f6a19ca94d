import Foundation

/// What replay needs of one entry of a HAR file. Bodies stay as they were stored until it is used.
struct HAREntry: Sendable {
  struct Request: Sendable {
    var method = ""
    var url = ""
    var headers = HeaderFields()
    var content: HARContent?
  }

  struct Response: Sendable {
    /// Zero or less is a request that failed or was never answered.
    var status: Double? = 0
    var headers = HeaderFields()
    var content: HARContent?
    var redirectURL = ""
    var error: JSON?
  }

  /// The place in the file, counting from 1.
  var number = 0
  var started: String?
  /// Its place among the requests as they were sent, if this package wrote it down.
  var order: Int?
  var request = Request()
  var response = Response()
  /// The time before the response began, and the time that its body took.
  var wait = Duration.zero
  var receive = Duration.zero
  /// What the entry is filed under. Nil if Foundation cannot read its URL.
  private(set) var path: String?

  var status: Int { response.status.flatMap { Int(exactly: $0) } ?? 0 }

  /// The range that it answers. A whole response is right for any, and a part only for its own.
  var range: String? { status == 206 || status == 416 ? request.headers["Range"] : nil }

  var startDate: Date? { started.flatMap(Date.init(harText:)) }

  /// Whether `URLSession` could have sent it. Exports also hold `data:` URLs, tunnels and sockets.
  ///
  /// - Throws: `HARFault` for a field that no exporter would write.
  mutating func checkIfReplayable() throws -> Bool {
    // Safari lists what a page loaded before the inspector opened, and knows only the URL.
    if request.method.isEmpty, !request.url.isEmpty, response.status == 0 { return false }
    guard !request.url.isEmpty else { throw HARFault("request.url", "It is missing.") }
    let isTunnel = request.method.equalsIgnoringCase("CONNECT")
    guard request.url.contains(anyOf: ":") || isTunnel else {
      throw HARFault("request.url", "It is not an absolute URL.")
    }
    let isHTTP =
      strncasecmp(request.url, "https://", 8) == 0 || strncasecmp(request.url, "http://", 7) == 0
    guard isHTTP, !isTunnel else { return false }
    guard request.method.isHTTPToken else {
      throw HARFault(
        "request.method",
        request.method.isEmpty ? "It is missing." : "\(request.method.quoted) is not a method.")
    }
    try checkURL()
    try checkResponse()
    return status < 100 || status >= 200
  }

  private mutating func checkURL() throws {
    if let url = URL(string: request.url), url.host?.isEmpty == false, url.port ?? 0 <= 65_535 {
      path = url.filingPath

    } else if (try? URLPattern(recorded: request.url)) == nil {
      throw HARFault("request.url", "It is not a valid URL.")
    }
  }

  private mutating func checkResponse() throws {
    guard let code = response.status else { throw HARFault("response.status", "It is missing.") }
    guard code == Double(status), code >= -1 && code <= 0 || code >= 100 && code <= 999 else {
      throw HARFault("response.status", "It must be a status code, or 0 for a request that failed.")
    }
    guard !response.redirectURL.isEmpty, ResponsePlan.isRedirect(status),
      response.headers["Location"] == nil
    else { return }
    try HARFault.blaming("response.redirectURL") {
      try HeaderFields.validate("Location", response.redirectURL)
    }
    response.headers.append("Location", response.redirectURL)
  }
}

extension URL {
  /// The path, which is the same with and without the slash after the host.
  var filingPath: String {
    let path = path
    return path.isEmpty ? "/" : path
  }
}
