import Foundation

/// The names of an entry's fields. Those with an underscore are the exporters' own.
enum HARKey: String, CodingKey {
  case request, response, startedDateTime, time, timings
  case blocked, dns, connect, send, wait, receive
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
        guard let values = field.json(.value)?.texts else { throw error }
        fields += values.map { Field(name: name, value: $0) }
      }
    }
    return fields
  }

  fileprivate func headers() throws -> HeaderFields {
    var headers = HeaderFields()
    // HTTP/2 puts the status among the headers, as ":status".
    for field in try fields(.headers) where !field.name.isEmpty && !field.name.hasPrefix(":") {
      // Firefox joins the repeats of these with line breaks, since their values hold commas.
      guard field.value.contains(anyOf: "\r\n"),
        ["set-cookie", "www-authenticate", "proxy-authenticate"].contains(field.name.lowercased())
      else {
        headers.append(field.name, field.value)
        continue
      }
      for line in field.value.split(whereSeparator: \.isNewline) {
        headers.append(field.name, String(line))
      }
    }
    return headers
  }
}

extension JSON {
  /// The text of a string or a number, or of each one inside.
  var texts: [String]? {
    switch self {
    case .string(let text): [text]
    case .number, .longNumber: [brief]
    case .array(let elements): elements.flatMap { $0.texts ?? [] }
    case .object(let members): members.sorted { $0.key < $1.key }.flatMap { $0.value.texts ?? [] }
    case .null, .bool: nil
    }
  }
}
