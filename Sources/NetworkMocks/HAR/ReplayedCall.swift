import Foundation

/// The entries of a HAR file that match the same requests, and which of them have answered.
final class ReplayedCall: Sendable {
  private struct Progress {
    var used: Set<Int> = []
    /// No entry before this one is unused.
    var next = 0
    /// The entries that are left for each request body. The last of each stays for ever.
    var byBody: [Int: ArraySlice<Int>]?
  }

  private let har: HARFile
  /// In the order in which they were sent.
  private let entries: [HAREntry]
  private let redaction: Redaction
  private let progress = Locked(Progress())

  init(_ entries: [HAREntry], of har: HARFile, redaction: Redaction) {
    self.entries = entries.count > 1 ? Self.inOrderSent(entries, isOwn: har.isOwn) : entries
    self.har = har
    self.redaction = redaction
  }

  private static func inOrderSent(_ entries: [HAREntry], isOwn: Bool) -> [HAREntry] {
    func sorted(by key: (HAREntry) -> (some Comparable)?) -> [HAREntry]? {
      let keys = entries.compactMap(key)
      guard keys.count == entries.count else { return nil }
      return zip(keys, entries).sorted { ($0.0, $0.1.number) < ($1.0, $1.1.number) }.map(\.1)
    }
    if isOwn, let ordered = sorted(by: \.order) { return ordered }
    // The first release wrote the repeats of one URL in order, whatever the date was set to.
    if isOwn, entries.allSatisfy({ $0.request.url == entries[0].request.url }) { return entries }
    return sorted(by: \.startDate) ?? entries
  }

  /// - Throws: `HARError` if the entry whose turn it is has no body to give.
  func plan(for request: ReceivedRequest, playsTimings: Bool) throws -> ResponsePlan {
    let index = entries.count == 1 ? 0 : takeEntry(for: request)
    let entry = entries[index]
    var plan = try plan(of: entry)
    let canRevalidate =
      request.header("If-None-Match") ?? request.header("If-Modified-Since") != nil
    if entry.status == 304, !canRevalidate {
      // A browser records a cache hit as 304. A client with no cache would have got the content.
      if plan.body.isEmpty, let earlier = entries[..<index].last(where: { $0.status == 200 }) {
        plan = try self.plan(of: earlier)
      } else if plan.body.isEmpty, request.method != .head {
        throw HAREntry.missingBody.error(in: har.url, entry: entry.number)
      }
      plan.statusCode = 200
    }
    guard playsTimings else { return plan }
    let streams = entry.receive > .zero && !plan.body.isEmpty && plan.hasBody(for: request)
    let delay = streams ? entry.wait : entry.wait + entry.receive
    plan.rules.set(.delay(delay...delay))
    if streams {
      plan.streamed = [Chunk(data: plan.body, gap: entry.receive)]
      plan.headers["Content-Length"] = "\(plan.body.count)"
    }
    return plan
  }

  private func plan(of entry: HAREntry) throws -> ResponsePlan {
    do {
      return try entry.plan(in: har)
    } catch let fault as HARFault {
      throw fault.error(in: har.url, entry: entry.number)
    }
  }

  /// The next entry that was recorded with this body, or else the next of all. The last repeats.
  private func takeEntry(for request: ReceivedRequest) -> Int {
    let prints = fingerprints(request.urlRequest.httpBody ?? Data(), request.header("Content-Type"))
    return progress.withLock { progress in
      if progress.byBody == nil { progress.byBody = entriesByBody() }
      let body = prints.first { progress.byBody?[$0] != nil } ?? 0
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

  private func entriesByBody() -> [Int: ArraySlice<Int>] {
    var byBody: [Int: ArraySlice<Int>] = [:]
    for (index, entry) in entries.enumerated() {
      let type = entry.request.content?.mimeType ?? entry.request.headers["Content-Type"]
      for body in Set(entry.requestBodies(in: har).flatMap { fingerprints($0, type) }) {
        byBody[body, default: []].append(index)
      }
    }
    return byBody
  }

  /// Hashes that ignore credentials, compression, the order of keys and a multipart boundary.
  ///
  /// The stricter comes first. It keeps apart what an export or the first release did not redact,
  /// such as the user in `"credentials": {"user": …}`.
  private func fingerprints(_ body: Data, _ contentType: String?) -> [Int] {
    let body = (try? Inflater.decode(body)) ?? body
    var redactor = Redactor(redaction)
    let redacted = redactor.body(body, contentType: contentType)
    let loose = fingerprint(redacted, contentType)
    guard let json = try? JSON(parsing: body) else { return [loose] }
    return [[withoutNamedSecrets(json).hashValue, loose].hashValue, loose]
  }

  private func withoutNamedSecrets(_ json: JSON, isSecret: Bool = false) -> JSON {
    switch json {
    case .object(let members):
      let pairs = members.map { ($0, withoutNamedSecrets($1, isSecret: redaction.covers($0))) }
      return .object(Dictionary(uniqueKeysWithValues: pairs))
    case .array(let items): return .array(items.map { withoutNamedSecrets($0, isSecret: isSecret) })
    case .string, .number, .longNumber: return isSecret ? .null : json
    case .null, .bool: return json
    }
  }

  private func fingerprint(_ body: Data, _ contentType: String?) -> Int {
    let parts = MultipartPart.parse(body, contentType: contentType)
    var hasher = Hasher()
    if let json = try? JSON(parsing: body) {
      hasher.combine(json)
    } else if !parts.isEmpty {
      // Data hashes only its first bytes.
      for (part, _) in parts { hasher.combine([Array(part.name.utf8), Array(part.data)]) }
    } else if String(data: body, encoding: .utf8) != nil {
      hasher.combine(Set(Field.list(urlEncoded: Array(body)[...])))
    } else {
      body.withUnsafeBytes { hasher.combine(bytes: $0) }
    }
    return hasher.finalize()
  }
}
