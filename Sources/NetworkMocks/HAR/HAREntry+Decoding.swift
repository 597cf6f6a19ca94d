import Foundation

/// The names of an entry's fields. Those with an underscore are the exporters' own.
enum HARKey: String, CodingKey {
  case request, response, startedDateTime, time, timings
  case blocked, dns, connect, send, wait, receive
  case cookies, path, domain, expires, secure
  case method, url, headers, postData, status, content, redirectURL, name, value
  case text, encoding, mimeType, size, params, comment
  case order = "_order"
  case error = "_error"
  case failureText = "_failureText"
  case binaryContent = "_content"
  case customEncoding = "_encoding"
  case file = "_file"
  case isBinary = "_isBinary"
}

extension HAREntry: Decodable {
  init(from decoder: any Decoder) throws {
    let entry = try decoder.container(keyedBy: HARKey.self)
    started = try? entry.decodeIfPresent(String.self, forKey: .startedDateTime)
    order = try? entry.decodeIfPresent(Int.self, forKey: .order)
    if let fields = try entry.object(.request) {
      request.method = try fields.string(.method) ?? ""
      request.url = try fields.string(.url)?.trimmingCharacters(in: .whitespacesAndNewlines) ?? ""
      // Odd request headers are no reason to refuse a file, since few are ever compared.
      request.headers = (try? fields.headers()) ?? HeaderFields()
      request.content = try (fields.object(.binaryContent) ?? fields.object(.postData))
        .map(HARContent.init)
    }
    if let fields = try entry.object(.response) {
      response.status = try fields.number(.status)
      response.headers = try fields.headers()
      for cookie in fields.cookies(missingFrom: response.headers) {
        response.headers.append("Set-Cookie", cookie)
      }
      response.content = try fields.object(.content).map(HARContent.init)
      response.redirectURL = try fields.string(.redirectURL) ?? ""
      response.error = fields.json(.failureText) ?? fields.json(.error)
    }
    if status <= 0, response.error == nil { response.error = entry.json(.error) }
    try decodeTimings(entry)
  }

  private mutating func decodeTimings(_ entry: KeyedDecodingContainer<HARKey>) throws {
    func duration(_ milliseconds: Double) -> Duration {
      .microseconds(Int64(min(max(milliseconds, 0), 86_400_000) * 1000 + 0.5))
    }
    var (before, during) = (0.0, 0.0)
    if let timings = try entry.object(.timings) {
      // The time for TLS is left out, because `connect` includes it.
      for key in [HARKey.blocked, .dns, .connect, .send, .wait] {
        before += max(try timings.number(key) ?? 0, 0)
      }
      during = max(try timings.number(.receive) ?? 0, 0)
    }
    wait = duration(before + during > 0 ? before : try entry.number(.time) ?? 0)
    receive = duration(during)
  }
}

extension KeyedDecodingContainer<HARKey> {
  func object(_ key: HARKey) throws -> Self? {
    try contains(key) && !decodeNil(forKey: key)
      ? nestedContainer(keyedBy: HARKey.self, forKey: key) : nil
  }

  func string(_ key: HARKey) throws -> String? { try decodeIfPresent(String.self, forKey: key) }

  func json(_ key: HARKey) -> JSON? { try? decodeIfPresent(JSON.self, forKey: key) }

  /// Some exporters put numbers in quotes.
  func number(_ key: HARKey) throws -> Double? {
    do {
      return try decodeIfPresent(Double.self, forKey: key)
    } catch {
      guard let number = (try? string(key)).flatMap(Double.init), number.isFinite else {
        throw error
      }
      return number
    }
  }

  /// Reads a list of `{"name": …, "value": …}`. A value may be a number, or a list of repeats.
  func fields(_ key: HARKey) throws -> [Field] {
    guard try contains(key) && !decodeNil(forKey: key) else { return [] }
    var (list, fields) = (try nestedUnkeyedContainer(forKey: key), [Field]())
    while !list.isAtEnd {
      let field = try list.nestedContainer(keyedBy: HARKey.self)
      let name = try field.string(.name) ?? ""
      do {
        fields.append(Field(name: name, value: try field.string(.value) ?? ""))
      } catch {
        fields += (field.json(.value)?.texts ?? []).map { Field(name: name, value: $0) }
      }
    }
    return fields
  }

  /// Leaves out what no server could have sent, since one odd header is no reason to refuse a file.
  fileprivate func headers() throws -> HeaderFields {
    var headers = HeaderFields()
    for var field in try fields(.headers) {
      // WebPagetest cuts a second cookie at its first colon, and takes the start for a name.
      if field.name.contains(anyOf: "=") {
        field = Field(name: "Set-Cookie", value: field.name + ":" + field.value)
      }
      // That leaves out HTTP/2's ":status" too.
      guard field.name.isHTTPToken else { continue }
      guard strcspn(field.value, "\r\n") < field.value.utf8.count else {
        headers.append(field.name, field.value)
        continue
      }
      // Firefox and chrome-har join repeats with line breaks.
      for line in field.value.split(whereSeparator: { $0.isNewline || $0 == "\0" }) {
        headers.append(field.name, String(line))
      }
    }
    return headers
  }

  /// `Set-Cookie` headers for the cookies that stand only in the list of them.
  fileprivate func cookies(missingFrom headers: HeaderFields) -> [String] {
    guard contains(.cookies), var list = try? nestedUnkeyedContainer(forKey: .cookies) else {
      return []
    }
    var cookies: [String] = []
    let set = list.isAtEnd ? "" : headers["Set-Cookie"] ?? ""
    while !list.isAtEnd, let cookie = try? list.nestedContainer(keyedBy: HARKey.self) {
      guard let name = try? cookie.string(.name), !set.contains(name + "=") else { continue }
      var items = [
        "\(name)=\((try? cookie.string(.value)) ?? "")",
        "Path=\((try? cookie.string(.path)) ?? "/")",
      ]
      if let domain = try? cookie.string(.domain) { items.append("Domain=\(domain)") }
      if let date = (try? cookie.string(.expires)).flatMap(Date.init(harText:)),
        date.timeIntervalSince1970 >= 0
      {
        items.append("Expires=\(date.httpText)")
      }
      if cookie.json(.secure) == .bool(true) { items.append("Secure") }
      if !items.contains(where: { $0.contains(anyOf: ";\r\n") }) {
        cookies.append(items.joined(separator: "; "))
      }
    }
    return cookies
  }
}

extension Date {
  init?(harText text: String) {
    guard
      let date = try? Date.ISO8601FormatStyle(includingFractionalSeconds: text.contains(".")).parse(
        text)
    else { return nil }
    self = date
  }

  fileprivate var httpText: String {
    let formatter = DateFormatter()
    (formatter.locale, formatter.timeZone) = (Locale(identifier: "en_US_POSIX"), .gmt)
    formatter.dateFormat = "EEE, dd MMM yyyy HH:mm:ss 'GMT'"
    return formatter.string(from: self)
  }
}
