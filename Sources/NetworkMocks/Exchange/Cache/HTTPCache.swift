import Foundation

/// A session's private cache, by RFC 9111 and the network's time.
///
/// No platform's session does this for a `URLProtocol`. Freshness is only ever explicit: a response
/// that states none is stale at once, where Apple's session may guess a lifetime.
struct HTTPCache: Sendable {
  enum Lookup {
    case hit(ResponsePlan)
    /// The request as it goes to the server, and the entry that a 304 would confirm.
    case miss(ReceivedRequest, validating: CacheEntry? = nil)
    /// The request's policy forbids loading, and nothing is stored.
    case unavailable
  }

  /// Nil if the session has none. The request's policy applies even then.
  var storage: URLCache?
  /// The session's, for the requests that have none of their own.
  var policy = URLRequest.CachePolicy.useProtocolCachePolicy
  /// A download's response goes to a file instead.
  var storesResponses = true

  // MARK: Before a request

  func lookUp(_ request: ReceivedRequest, in context: MockContext) -> Lookup {
    let own = request.urlRequest.cachePolicy
    let policy = own == .useProtocolCachePolicy ? policy : own
    guard storage != nil, policy != .reloadIgnoringLocalCacheData,
      policy != .reloadIgnoringLocalAndRemoteCacheData,
      let entry = entry(for: request, now: context.internalDate)
    else { return policy == .returnCacheDataDontLoad ? .unavailable : .miss(request) }
    if policy == .returnCacheDataDontLoad || policy == .returnCacheDataElseLoad {
      return .hit(ResponsePlan(cached: entry.response, body: entry.body))
    }
    let conditions = entry.conditions
    // The app may ask about a copy of its own, of which the cache knows nothing.
    let asked = ["If-None-Match", "If-Modified-Since"].compactMap { name in
      request.header(name).map { Field(name: name, value: $0) }
    }
    guard asked.allSatisfy(conditions.contains) else { return .miss(request) }
    if policy != .reloadRevalidatingCacheData,
      entry.isFresh(for: CacheControl(of: request), at: context.internalDate)
    {
      return .hit(ResponsePlan(cached: entry.response, body: entry.body))
    }
    guard !conditions.isEmpty else { return .miss(request) }
    var conditional = request.urlRequest
    for field in conditions { conditional.setValue(field.value, forHTTPHeaderField: field.name) }
    return .miss(ReceivedRequest(conditional), validating: entry)
  }

  private func entry(for request: ReceivedRequest, now: Date) -> CacheEntry? {
    guard request.method == .get, request.header("Range") == nil, let url = request.urlRequest.url,
      let stored = storage?.response(for: url),
      let entry = CacheEntry(stored, for: request, now: now)
    else { return nil }
    // From now on it ages.
    if CacheEntry.isForeign(stored) { store(entry, for: request, userInfo: stored.userInfo) }
    return entry.isVariant(for: request) ? entry : nil
  }

  // MARK: After a response

  /// The stored response that a 304 has confirmed, which is stored afresh. See section 4.3.4.
  func confirm(
    _ entry: CacheEntry, by plan: ResponsePlan, for request: ReceivedRequest,
    in context: MockContext
  ) -> ResponsePlan {
    let head = entry.head(updatedBy: plan.headers) ?? entry.response
    if var renewed = receive(head, of: plan, for: request, in: context) {
      renewed.body = entry.body
      store(renewed, for: request)
    }
    return ResponsePlan(cached: head, body: entry.body)
  }

  /// Removes what a response outdates, and returns the entry to `store` once its body is whole.
  func receive(
    _ response: HTTPURLResponse, of plan: ResponsePlan, for request: ReceivedRequest,
    in context: MockContext
  ) -> CacheEntry? {
    guard let storage, !plan.isFromCache, let url = request.urlRequest.url else { return nil }
    guard request.method == .get else {
      if (200..<400).contains(response.statusCode), ![.head, .options].contains(request.method) {
        for url in [url] + Self.locations(in: plan, after: url) { storage.removeResponse(for: url) }
      }
      return nil
    }
    guard storesResponses, !CacheControl(of: request).has("no-store") else { return nil }
    let entry = CacheEntry(
      storing: response, for: request, now: context.internalDate, serverNow: plan.recordingDate)
    if entry == nil, response.statusCode == 200 { storage.removeResponse(for: url) }
    return entry
  }

  func store(_ entry: CacheEntry, for request: ReceivedRequest, userInfo: [AnyHashable: Any]? = nil)
  {
    guard let storage, let url = request.urlRequest.url else { return }
    // What is on the disk, other tests would find too.
    let policy: URLCache.StoragePolicy =
      entry.body.count < storage.memoryCapacity ? .allowedInMemoryOnly : .allowed
    storage.store(
      CachedURLResponse(
        response: entry.response, data: entry.body, userInfo: entry.userInfo(adding: userInfo),
        storagePolicy: policy), for: url)
  }

  /// The other resources of its host that an unsafe method has changed. See section 4.4.
  private static func locations(in plan: ResponsePlan, after url: URL) -> [URL] {
    ["Location", "Content-Location"]
      .compactMap { plan.headers[$0].flatMap { URL(string: $0, relativeTo: url)?.absoluteURL } }
      .filter { ($0.scheme, $0.host, $0.port) == (url.scheme, url.host, url.port) }
  }
}

extension ResponsePlan {
  fileprivate init(cached response: HTTPURLResponse, body: Data) {
    self.init { (response, body) }
    (isDecoded, isFromCache) = (true, true)
  }
}
