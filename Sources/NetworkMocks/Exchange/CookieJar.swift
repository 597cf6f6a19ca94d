import Foundation

/// A cookie storage that follows RFC 6265, in the network's own time.
///
/// Foundation's storage goes by the real clock, and on Linux by the host alone. So the cookies are
/// kept there, where the app can see them, and their ages and order here.
final class CookieJar: Sendable {
  private struct Key: Hashable {
    let parts: [String]
    init(_ cookie: HTTPCookie) { parts = [cookie.domain, cookie.path, cookie.name] }
  }

  private struct State {
    var known: [Key: (order: Int, value: String, expiry: Date?)] = [:]
    var count = 0
    var expiredPairs: Set<String> = []
  }

  /// Sendable because weak reads are atomic.
  private struct LastingState: @unchecked Sendable {
    weak var storage: HTTPCookieStorage?
    let state = Locked(State())
  }

  /// A simulated device's storage outlasts its network, and so must the ages of its cookies.
  private static let lastingStates = Locked<[ObjectIdentifier: LastingState]>([:])
  private static let sweeps = Locked(SweepSchedule())

  let storage: HTTPCookieStorage
  private let context: MockContext
  private let isOnSystemClock: Bool
  private let state: Locked<State>

  /// `isOnSystemClock` tells whether `Date()` shows the network's time.
  init(_ storage: HTTPCookieStorage, context: MockContext, isOnSystemClock: Bool) {
    (self.storage, self.context, self.isOnSystemClock) = (storage, context, isOnSystemClock)
    state =
      isOnSystemClock && context.timeline != nil ? Self.lastingState(of: storage) : Locked(State())
  }

  private static func lastingState(of storage: HTTPCookieStorage) -> Locked<State> {
    lastingStates.withLock { all in
      let id = ObjectIdentifier(storage)
      if let known = all[id], known.storage === storage { return known.state }
      if sweeps.withLock({ $0.isDue(at: all.count) }) { all = all.filter { $1.storage != nil } }
      let new = LastingState(storage: storage)
      all[id] = new
      return new.state
    }
  }

  /// A task that was made before they were removed may still carry them.
  var expiredPairs: Set<String> { state.withLock { $0.expiredPairs } }

  /// The value of the `Cookie` header. See section 5.4.
  func header(for url: URL) -> String? {
    guard let stored = storage.cookies(for: url), !stored.isEmpty else { return nil }
    let (valid, known) = (removingExpired(stored), state.withLock { $0.known })
    let ranked = valid.filter { $0.belongs(with: url) }.map {
      (rank: (-$0.path.utf8.count, known[Key($0)]?.order ?? 0, $0.name), pair: $0.pair)
    }
    return ranked.isEmpty
      ? nil : ranked.sorted { $0.rank < $1.rank }.map(\.pair).joined(separator: "; ")
  }

  func removeExpired() { _ = removingExpired(storage.cookies ?? []) }

  /// Takes in one `Set-Cookie` header. See sections 5.2 and 5.3.
  func store(_ header: String, sentAt sent: Date?, for request: URLRequest) {
    let items = header.utf8Bytes.split(
      separator: UInt8(ascii: ";"), omittingEmptySubsequences: false
    ).map { item in
      let (name, value) = item.cut(at: "=")
      return (
        name: name.text.trimmingCharacters(in: .whitespaces),
        value: value?.text.trimmingCharacters(in: .whitespaces)
      )
    }
    guard let url = request.url, let host = url.host?.lowercased(), let value = items[0].value,
      !items[0].name.isEmpty
    else { return }
    let attributes = Dictionary(items.dropFirst().map { ($0.name.lowercased(), $0.value ?? "") }) {
      $1
    }
    let now = context.internalDate
    let expiry =
      attributes["max-age"].flatMap(Self.seconds).map { now + $0 }
      ?? attributes["expires"].flatMap(Date.init(httpText:)).map {
        now + $0.timeIntervalSince(sent ?? now)
      }
    guard let domain = Self.scope(ofDomain: attributes["domain"] ?? "", from: host) else { return }
    let folder = RawURL(url.absoluteString).segments.dropLast().map(\.text).joined(separator: "/")
    var properties: [HTTPCookiePropertyKey: Any] = [
      .name: items[0].name, .value: value, .domain: domain,
      .path: attributes["path"].flatMap { $0.hasPrefix("/") ? $0 : nil } ?? "/" + folder,
    ]
    if attributes["secure"] != nil { properties[.secure] = "TRUE" }
    if attributes["httponly"] != nil { properties[HTTPCookiePropertyKey("HttpOnly")] = "TRUE" }
    properties[.expires] = expiry.map { storedExpiry(for: $0, now: now) }
    guard let cookie = HTTPCookie(properties: properties) else { return }
    guard expiry ?? .distantFuture > now else {
      return remove((storage.cookies(for: url) ?? []).filter { Key($0) == Key(cookie) })
    }
    state.withLock { state in
      state.count += 1
      state.known[Key(cookie)] = (state.known[Key(cookie)]?.order ?? state.count, value, expiry)
    }
    storage.setCookies([cookie], for: url, mainDocumentURL: request.mainDocumentURL)
  }

  /// The storage drops a cookie by its own clock. Where that is not the network's, it is given a
  /// date that no test lasts until.
  private func storedExpiry(for expiry: Date, now: Date) -> Date {
    let lifetime = max(expiry.timeIntervalSince(now), 86_400)
    #if canImport(FoundationNetworking)
      // `NSDate` shows the storage's clock, also where a simulation does not reach into Foundation.
      let lead = NSDate().timeIntervalSince(now)
      return isOnSystemClock && abs(lead) < 1 ? expiry : now + lead + lifetime
    #else
      // Apple's storage reads the real clock, in a simulation too.
      return context.timeline == nil ? expiry : RealWork.run { Date() } + lifetime
    #endif
  }

  /// A `Max-Age`, which has only digits and perhaps a minus sign. See section 5.2.2.
  private static func seconds(_ text: String) -> TimeInterval? {
    let digits = text.utf8.dropFirst(text.hasPrefix("-") ? 1 : 0)
    guard digits.allSatisfy(\.isDigit), let seconds = Double(text) else { return nil }
    return min(max(seconds, 0), Duration.longestDelay.timeInterval)
  }

  /// Whether anyone can register a host under this name. It knows the common ones, such as `co.uk`.
  private static func isPublicSuffix(_ domain: Substring) -> Bool {
    let labels = domain.split(separator: ".")
    guard labels.count == 2 else { return labels.count == 1 }
    return ["github.io", "herokuapp.com"].contains(domain)
      || labels[1].count == 2
        && ["ac", "co", "com", "edu", "gov", "net", "org"].contains(labels[0])
  }

  /// The cookie's domain as the storage has it, or nil if the host may not set it. See section 5.3.
  private static func scope(ofDomain attribute: String, from host: String) -> String? {
    let domain = attribute.lowercased().drop { $0 == "." }
    guard !domain.isEmpty else { return host }
    let isAddress =
      host.contains(":") || host.utf8.allSatisfy { $0.isDigit || $0 == UInt8(ascii: ".") }
    if isAddress || isPublicSuffix(domain) {
      return domain == host ? host : nil
    }
    return ("." + host).hasSuffix("." + domain) ? "." + domain : nil
  }

  private func removingExpired(_ cookies: [HTTPCookie]) -> [HTTPCookie] {
    let (now, known) = (context.internalDate, state.withLock { $0.known })
    func hasExpired(_ cookie: HTTPCookie) -> Bool {
      let own = known[Key(cookie)].flatMap { $0.value == cookie.value ? $0.expiry : nil }
      return own ?? cookie.expiresDate ?? .distantFuture <= now
    }
    remove(cookies.filter(hasExpired))
    return cookies.filter { !hasExpired($0) }
  }

  private func remove(_ cookies: [HTTPCookie]) {
    for cookie in cookies {
      state.withLock { _ = $0.expiredPairs.insert(cookie.pair) }
      storage.deleteCookie(cookie)
    }
  }
}

extension HTTPCookie {
  var pair: String { "\(name)=\(value)" }

  /// See sections 5.1.4 and 5.4.
  fileprivate func belongs(with url: URL) -> Bool {
    if isSecure, !["https", "wss"].contains(url.scheme?.lowercased()) { return false }
    let folder = path.hasSuffix("/") ? path : path + "/"
    return (RawURL(url.absoluteString).path.text + "/").hasPrefix(folder)
  }
}
