import Foundation

/// The entries of a HAR file that share a method, a URL and a GraphQL operation.
final class ReplayedCall: Sendable {
  private struct Progress {
    var used: Set<Int> = []
    /// No entry before this one is unused.
    var next = 0
    /// The entries that are left for each request body. The last of each stays for ever.
    var byBody: [Int: ArraySlice<Int>]?
  }

  private let entries: [HAREntry]
  private let playsTimings: Bool
  private let redaction: Redaction
  private let progress = Locked(Progress())

  init(_ entries: [HAREntry], playsTimings: Bool, redaction: Redaction) {
    self.entries = entries
    self.playsTimings = playsTimings
    self.redaction = redaction
  }

  func plan(for request: ReceivedRequest) -> ResponsePlan {
    let index = entries.count == 1 ? 0 : takeEntry(for: request)
    let entry = entries[index]
    var plan = entry.plan
    let canRevalidate =
      request.header("If-None-Match") ?? request.header("If-Modified-Since") != nil
    if entry.status == 304, !canRevalidate {
      // A browser records a cache hit as 304. A client with no cache would have got the content.
      let earlier = entry.body.isEmpty ? entries[..<index].last { $0.status == 200 } : nil
      plan = earlier?.plan ?? plan
      plan.statusCode = 200
    }
    guard playsTimings else { return plan }
    let streams = entry.receive > .zero && !plan.body.isEmpty && plan.hasBody(for: request)
    let delay = streams ? entry.wait : entry.wait + entry.receive
    plan.delay = delay...delay
    if streams {
      plan.streamed = [Chunk(data: plan.body, gap: entry.receive)]
      plan.headers["Content-Length"] = "\(plan.body.count)"
    }
    return plan
  }

  /// The next entry that was recorded with this body, or else the next of all. The last repeats.
  private func takeEntry(for request: ReceivedRequest) -> Int {
    let body = fingerprint(request.urlRequest.httpBody ?? Data(), request.header("Content-Type"))
    return progress.withLock { progress in
      if progress.byBody == nil {
        progress.byBody = Dictionary(grouping: entries.indices) {
          fingerprint(entries[$0].requestBody, entries[$0].requestType)
        }.mapValues { $0[...] }
      }
      var same = progress.byBody?[body] ?? []
      while same.count > 1, progress.used.contains(same[same.startIndex]) { same.removeFirst() }
      progress.byBody?[body] = same
      while progress.next < entries.count - 1, progress.used.contains(progress.next) {
        progress.next += 1
      }
      let index = same.first ?? progress.next
      progress.used.insert(index)
      return index
    }
  }

  /// The same for two bodies that differ only in credentials, order of keys or multipart boundary.
  private func fingerprint(_ body: Data, _ contentType: String?) -> Int {
    var redactor = Redactor(redaction)
    let body = redactor.body(body, contentType: contentType)
    let parts = MultipartPart.parse(body, contentType: contentType)
    var hasher = Hasher()
    if let json = try? JSON(parsing: body) {
      hasher.combine(json.description)
    } else if parts.isEmpty {
      hasher.combine(Set(Field.list(urlEncoded: Array(body)[...])))
    } else {
      // Data hashes only its first bytes.
      for (part, _) in parts { hasher.combine([Array(part.name.utf8), Array(part.data)]) }
    }
    return hasher.finalize()
  }
}

extension URLPattern {
  /// Matches a recorded URL and no other, save that a redacted value matches any.
  init(recorded url: String) throws {
    var raw = RawURL(Self.escaping(url))
    func opened(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
      bytes.text.replacingOccurrences(of: Redaction.standard.placeholder, with: "*").utf8Bytes
    }
    (raw.path, raw.query) = (opened(raw.path), raw.query.map(opened))
    try self.init(parsing: raw.text)
    query.isExact = true
  }
}
