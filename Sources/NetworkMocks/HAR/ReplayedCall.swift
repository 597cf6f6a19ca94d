import Foundation

/// The entries of a HAR file that match the same requests, and which of them have answered.
final class ReplayedCall: Sendable {
  private let har: HARFile
  /// In the order in which they were sent.
  private let entries: [HAREntry]
  private let options: Replay.Options
  /// Shared by all the calls of the file.
  private let pairs: Locked<EntryPicker.Pairs>
  private let picker = Locked<EntryPicker?>(nil)

  init(
    _ entries: [HAREntry], of har: HARFile, options: Replay.Options,
    pairs: Locked<EntryPicker.Pairs>
  ) {
    self.entries = entries.count > 1 ? Self.inOrderSent(entries, isOwn: har.isOwn) : entries
    (self.har, self.options, self.pairs) = (har, options, pairs)
  }

  /// Whether an entry has the request's secrets, or ones that can still be paired with them.
  func accepts(_ request: ReceivedRequest) -> Bool {
    withPicker { [address = address(of: request)] in $0.accepts(address, pairs: $1) }
  }

  private static func inOrderSent(_ entries: [HAREntry], isOwn: Bool) -> [HAREntry] {
    func sorted(by key: (HAREntry) -> (some Comparable)?) -> [HAREntry]? {
      let keys = entries.compactMap(key)
      guard keys.count == entries.count else { return nil }
      return zip(keys, entries).sorted { ($0.0, $0.1.number) < ($1.0, $1.1.number) }.map(\.1)
    }
    if isOwn, let ordered = sorted(by: \.order) { return ordered }
    // A recording with no `_order` has the repeats of one URL in order, whatever the date was set to.
    if isOwn, entries.allSatisfy({ $0.request.url == entries[0].request.url }) { return entries }
    return sorted(by: \.startDate) ?? entries
  }

  /// - Throws: `HARError` if the entry whose turn it is has no body to give.
  func plan(for request: ReceivedRequest, playsTimings: Bool) throws -> ResponsePlan {
    let body =
      entries.count == 1 && har.standInsOfApp?.isEmpty != false
      ? [:]
      : RequestValues.body(
        request.urlRequest.httpBody ?? Data(), contentType: request.header("Content-Type"))
    let index =
      withPicker { [address = address(of: request)] in
        $0.take(address: address, body: body, header: request.header, pairs: &$1)
      } ?? 0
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
    guard streams else { return plan }
    if ServerSentEvent.isStream(plan.headers["Content-Type"] ?? plan.contentType) {
      // HAR has no time for each event.
      plan.streamed = Chunk.spreading(ServerSentEvent.split(plan.body), over: entry.receive)
    } else {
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

  private func address(of request: ReceivedRequest) -> RequestValues.Values {
    RequestValues.address(request.url, header: request.header, matching: options.matching)
  }

  private func withPicker<Result>(_ use: (inout EntryPicker, inout EntryPicker.Pairs) -> Result)
    -> Result
  {
    picker.withLock { stored in
      var picker = stored.take() ?? EntryPicker(entries, of: har, options: options)
      defer { stored = picker }
      return pairs.withLock { use(&picker, &$0) }
    }
  }
}
