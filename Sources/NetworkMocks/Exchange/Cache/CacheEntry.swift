import Foundation

/// A stored response, with what RFC 9111 needs to know of it and `URLCache` does not keep.
///
/// That is kept in the response's `userInfo`, so a cache holds all of its own state.
struct CacheEntry: Sendable {
  private struct Notes: Sendable {
    /// The network's date at which the response's age was zero. See section 4.2.3.
    var birth: Date
    /// For how long it is fresh. See section 4.2.1.
    var lifetime: TimeInterval
    /// The request's values of the headers that `Vary` names.
    var variant: String
  }

  private static let notesKey = "Understudy.notes"
  /// Tells what this process stored from what an earlier run left on the disk.
  private static let process = RealWork.run { UUID().uuidString }
  /// See RFC 9110, section 15.1.
  private static let cacheableStatuses: Set<Int> = [
    200, 203, 204, 300, 301, 308, 404, 405, 410, 414, 501,
  ]

  let response: HTTPURLResponse
  var body = Data()
  private let notes: Notes

  /// - Parameters:
  ///   - response: The head.
  ///   - request: What it answers.
  ///   - now: The network's date.
  ///   - serverNow: The server's date at that moment, if it is known to differ, as in a recording.
  private init(
    _ response: HTTPURLResponse, for request: ReceivedRequest, now: Date, serverNow: Date?
  ) {
    self.response = response
    let header = response.value(forHTTPHeaderField:)
    var lifetime = CacheControl(header("Cache-Control")).seconds("max-age")
    var age = header("Age").map(CacheControl.seconds(in:)) ?? 0
    let expires = lifetime == nil ? header("Expires") : nil
    if lifetime != nil || expires != nil {
      let arrival = serverNow ?? now
      let date = header("Date").flatMap(Date.init(httpText:)) ?? arrival
      age = max(age, arrival.timeIntervalSince(date))
      lifetime = lifetime ?? expires.flatMap(Date.init(httpText:))?.timeIntervalSince(date)
    }
    notes = Notes(
      birth: now - age, lifetime: lifetime ?? 0, variant: Self.variant(of: request, for: response))
  }

  /// Nil if the response must not be stored. See section 3.
  init?(
    storing response: HTTPURLResponse, for request: ReceivedRequest, now: Date, serverNow: Date?
  ) {
    let header = response.value(forHTTPHeaderField:)
    let (control, status) = (CacheControl(header("Cache-Control")), response.statusCode)
    let isExplicit = control.has("max-age") || header("Expires") != nil
    guard !control.has("no-store"), header("Vary")?.headerItems.contains("*") != true,
      Self.cacheableStatuses.contains(status)
        || isExplicit && status >= 200 && status != 206 && status != 304
    else { return nil }
    self.init(response, for: request, now: now, serverNow: serverNow)
  }

  // MARK: Using it

  /// Whether the request has the headers by which the server chose this response. See section 4.1.
  func isVariant(for request: ReceivedRequest) -> Bool {
    notes.variant == Self.variant(of: request, for: response)
  }

  /// Whether it may be used without asking the server. See sections 4.2 and 5.2.
  func isFresh(for wish: CacheControl, at now: Date) -> Bool {
    let control = CacheControl(response.value(forHTTPHeaderField: "Cache-Control"))
    // A date keeps about a microsecond, so sums of them are not exact.
    let age = (max(now.timeIntervalSince(notes.birth), 0) * 1e4).rounded() / 1e4
    guard !control.has("no-cache"), !wish.has("no-cache"),
      age < wish.seconds("max-age") ?? .infinity
    else { return false }
    let grace = control.has("must-revalidate") ? 0 : wish.allowedStaleness
    return age + (wish.seconds("min-fresh") ?? 0) < notes.lifetime + grace
  }

  /// The headers with which a request asks whether it is still good. See section 4.3.1.
  var conditions: [Field] {
    [("If-None-Match", "ETag"), ("If-Modified-Since", "Last-Modified")].compactMap { name, source in
      response.value(forHTTPHeaderField: source).map { Field(name: name, value: $0) }
    }
  }

  /// The stored head with the headers of a 304. See section 3.2.
  func head(updatedBy notModified: HeaderFields) -> HTTPURLResponse? {
    var headers = HeaderFields(of: response)
    // These told the age of the old response.
    (headers["Date"], headers["Age"]) = (nil, nil)
    let updates = notModified.fields.filter { !$0.name.equalsIgnoringCase("Content-Length") }
    for field in updates { headers[field.name] = nil }
    return response.url.flatMap {
      HTTPURLResponse(
        url: $0, statusCode: response.statusCode, httpVersion: "HTTP/1.1",
        headerFields: HeaderFields(headers.fields + updates).dictionary)
    }
  }

  private static func variant(of request: ReceivedRequest, for response: HTTPURLResponse) -> String
  {
    guard let names = response.value(forHTTPHeaderField: "Vary")?.headerItems else { return "" }
    return names.map { request.header($0).map { "=" + $0 } ?? "" }.joined(separator: "\n")
  }

  // MARK: As a URLCache has it

  /// Whether the app or the test stored it, so that it has no notes yet.
  static func isForeign(_ stored: CachedURLResponse) -> Bool { stored.userInfo?[notesKey] == nil }

  /// One that has no notes counts as having arrived just now, in answer to this request.
  init?(_ stored: CachedURLResponse, for request: ReceivedRequest, now: Date) {
    guard let response = stored.response as? HTTPURLResponse else { return nil }
    if let parts = stored.userInfo?[Self.notesKey] as? [String] {
      guard parts.count == 4, parts[0] == Self.process, let birth = Double(parts[1]),
        let lifetime = Double(parts[2])
      else { return nil }
      self.init(
        response: response,
        notes: Notes(
          birth: Date(timeIntervalSinceReferenceDate: birth), lifetime: lifetime, variant: parts[3])
      )
    } else {
      self.init(response, for: request, now: now, serverNow: nil)
    }
    body = stored.data
  }

  private init(response: HTTPURLResponse, notes: Notes) {
    (self.response, self.notes) = (response, notes)
  }

  /// The notes, added to the app's own, in types that can be archived.
  func userInfo(adding others: [AnyHashable: Any]?) -> [AnyHashable: Any] {
    var userInfo = others ?? [:]
    userInfo[Self.notesKey] = [
      Self.process, "\(notes.birth.timeIntervalSinceReferenceDate)", "\(notes.lifetime)",
      notes.variant,
    ]
    return userInfo
  }
}
