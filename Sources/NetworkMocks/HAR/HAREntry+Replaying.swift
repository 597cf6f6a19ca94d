import Foundation

extension HAREntry {
  /// The answer that was recorded, without its timing.
  ///
  /// - Throws: `HARFault` if the body is known to be missing or cannot be decoded.
  func plan(in har: HARFile) throws -> ResponsePlan {
    guard status > 0 else { return ResponsePlan(source: .transportFailure(errorCode)) }
    var plan = ResponsePlan(
      statusCode: status, headers: response.headers, contentType: response.content?.mimeType,
      body: try body(in: har))
    if ["Set-Cookie", "Cache-Control", "Expires"].contains(where: { response.headers[$0] != nil }) {
      plan.recordingDate = serverDate
    }
    let isHead = HTTPMethod(request.method) == .head
    // Browsers keep no body of a redirect, and a client that follows it reads none.
    let needsBody = !isHead && status != 204 && status != 205 && !(300..<400).contains(status)
    if wasCutOff {
      plan.ending = .dropped(afterBytes: .max)
    } else if needsBody, !har.isOwn {
      try checkIsWhole(plan.body)
    }
    // These describe the bytes on the wire, and the body is delivered decoded.
    plan.headers["Content-Encoding"] = nil
    plan.headers["Transfer-Encoding"] = nil
    if !isHead { plan.headers["Content-Length"] = nil }
    return plan
  }

  /// When the server answered, by its own clock if it said. `startDate` may be a timeline's.
  var serverDate: Date? { response.headers["Date"].flatMap(Date.init(httpText:)) ?? startDate }

  static let missingBody = HARFault(
    "response.content.text",
    "The response had a body, but the file does not. Export it with its content, or add a stub.")

  /// The bodies that the request may have had: mattt/Replay stores base64 without saying so.
  func requestBodies(in har: HARFile) -> [Data] {
    let stored = try? request.content?.stored(in: har, at: "request.postData", isCompressed: false)
    switch stored {
    case nil: return [Data()]
    case .bytes(let data), .wire(let data): return [data]
    case .text(let text): return [Data(text.utf8), Data(base64Encoded: text)].compactMap { $0 }
    }
  }

  private var coding: ContentCoding? { ContentCoding(response.headers["Content-Encoding"]) }

  private func checkIsWhole(_ body: Data) throws {
    if body.isEmpty, hadBody { throw Self.missingBody }
    // Sizes are often wrong, so only Firefox's limit counts, give or take a character.
    guard abs(body.count - 1 << 20) < 4, size > Double(body.count) else { return }
    throw HARFault(
      "response.content.text",
      "It was cut off at 1 MiB. In Firefox, set devtools.netmonitor.responseBodyLimit to 0 and "
        + "export it again.")
  }

  private var size: Double { response.content?.size ?? -1 }

  private var wireLength: Int { response.headers["Content-Length"].flatMap { Int($0) } ?? 0 }

  /// Whether the entry shows that there was a body. An empty one has a length once compressed.
  private var hadBody: Bool {
    guard response.content?.text.isEmpty != false else { return false }
    if response.headers["Content-Length"] == "0", size <= 0 { return false }
    return size > 0 || wireLength > 0 && (coding == nil || size < 0)
      || response.content?.isLeftOut == true
  }

  private func body(in har: HARFile) throws -> Data {
    guard let content = response.content else { return Data() }
    let compressed: Data
    switch try content.stored(in: har, at: "response.content", isCompressed: coding != nil) {
    // HAR stores text as Unicode, and the client will read it in the charset of the header.
    case .text(let text): return text.data(inCharsetOf: response.headers["Content-Type"])
    case .bytes(let data) where har.isOwn || !isStillCompressed(data): return data
    case .bytes(let data), .wire(let data): compressed = data
    }
    return try HARFault.blaming("response.content.text") {
      try coding?.decode(compressed) ?? compressed
    }
  }

  /// HAR asks for decoded bodies, but some exporters store the bytes of the wire.
  private func isStillCompressed(_ body: Data) -> Bool {
    guard let coding, !body.isEmpty else { return false }
    let type = (response.headers["Content-Type"] ?? response.content?.mimeType ?? "").lowercased()
    switch coding.name {
    case "gzip", "x-gzip": return coding.isApplied(to: body) && !type.contains("gzip")
    case "deflate" where (try? Inflater.decode(body)) != nil: return true
    case "zstd": return body.starts(with: [0x28, 0xB5, 0x2F, 0xFD])
    default:
      if body.count == wireLength, size > Double(body.count) { return true }
      let charset = type.headerParameter("charset")
      if charset == nil, type.hasPrefix("text/") {
        // Text has no control bytes, unless it is in UTF-16.
        return body.contains { $0 < 9 } && body.first ?? 0 < 0xFE
      }
      let isUTF8 = charset.map { $0 == "utf-8" } ?? type.contains("json")
      return isUTF8 && String(data: body, encoding: .utf8) == nil
    }
  }

  private var errorText: String {
    (response.error?.texts ?? []).joined(separator: " ").lowercased()
  }

  /// Whether the line failed after the headers. Browsers also write errors for whole responses.
  private var wasCutOff: Bool {
    guard response.error != nil else { return false }
    return [
      "connect", "offline", "network", "reset", "interrupt", "timed", "timeout", "incomplete",
      "partial", "mismatch", "protocol",
    ].contains { errorText.contains($0) }
  }

  /// The nearest `URLError` to what the browser or the proxy wrote.
  private var errorCode: URLError.Code {
    let text = errorText.replacingOccurrences(of: "_", with: " ")
    let known: [(words: [String], code: URLError.Code)] = [
      (["disconnected", "offline"], .notConnectedToInternet),
      (["timed out", "timeout", "timedout"], .timedOut),
      (
        ["not resolved", "unknown host", "nodename", "name or service", "enotfound", "hostname"],
        .cannotFindHost
      ),
      (["refused", "unreachable", "connect call failed", "not connect"], .cannotConnectToHost),
      (["cert"], .serverCertificateUntrusted),
      (["ssl", "tls"], .secureConnectionFailed),
    ]
    return known.first { $0.words.contains { text.contains($0) } }?.code ?? .networkConnectionLost
  }
}
