import Foundation

/// The URLs that a stub or a check applies to. A part that is `nil` may be anything.
struct URLPattern: Sendable {
  /// The pattern as it was written.
  let text: String
  var scheme: String?
  var host: Glob?
  var port: Int?
  var path: PathPattern
  var query: FieldsPattern

  static let any = URLPattern(text: "*", path: .any, query: FieldsPattern([]))

  func matches(_ url: URLParts) -> Bool {
    (scheme ?? url.scheme) == url.scheme && (port ?? url.port) == url.port
      && host?.matches(url.host) != false && path.matches(url.segments) && query.matches(url.query)
  }

  func differences(from url: URLParts) -> [Difference] {
    var found: [Difference] = []
    if let scheme, scheme != url.scheme {
      found.append(Difference("The scheme is \(url.scheme).", expected: scheme, weight: 2))
    } else if let port, port != url.port {
      let actual = url.port.map(String.init) ?? "not given"
      found.append(Difference("The port is \(actual).", expected: "\(port)", weight: 2))
    }
    if let host, !host.matches(url.host) {
      found.append(
        Difference(
          "The host is \(url.host.quoted).", expected: host.text.quoted,
          weight: 4 + 2 * Difference.distance(host.text, url.host)))
    }
    if !path.matches(url.segments) { found.append(path.difference(from: url.segments)) }
    if let difference = query.difference(from: url.query, noun: "query item") {
      found.append(difference)
    }
    return found
  }
}

extension URLPattern {
  init(parsing text: String) throws {
    do {
      let raw = RawURL(text)
      try Self.validate(raw, text)
      let scheme = raw.scheme?.text.lowercased()
      let isWholeSite = raw.path.isEmpty && scheme == nil
      self.init(
        text: text, scheme: scheme == "*" ? nil : scheme, host: Self.host(raw.host),
        port: try Self.port(raw.port, scheme: scheme),
        path: isWholeSite ? .any : try PathPattern(parsing: raw.segments),
        query: Self.query(raw.query ?? []))
    } catch {
      throw Misuse(
        """
        \(text.masked.quoted) is not a URL pattern. \(Misuse.message(of: error))

        Patterns look like "https://example.com/users/:id?page=1", "example.com" or "/users/*".
        """)
    }
  }

  /// The pattern in which every character of a URL stands for itself.
  static func escaping(_ url: String) -> String {
    let hasOnlyTheSchemesColon = url.components(separatedBy: ":").count == 2
    if hasOnlyTheSchemesColon, !url.hasPrefix("/"), !url.contains(anyOf: "@#*") { return url }
    var raw = RawURL(url)
    (raw.userInfo, raw.fragment) = (nil, nil)
    raw.path = raw.path.text.replacingOccurrences(of: "/:", with: "/%3A").utf8Bytes
    if raw.port?.isEmpty == true { raw.port = nil }
    return raw.text.replacingOccurrences(of: "*", with: "%2A")
  }

  private static let schemeCharacters = String.lettersAndDigits + "+-."
  private static let notInHosts = String(decoding: 1...0x20, as: UTF8.self) + "[]:<>\"\\^`{|}"

  private static func validate(_ raw: RawURL, _ text: String) throws {
    guard !text.isEmpty else { throw Misuse("It is empty.") }
    guard !text.contains(anyOf: "\r\n") else { throw Misuse("It has a line break.") }
    if let scheme = raw.scheme, scheme.text != "*" {
      guard scheme.first?.isLetter == true,
        strspn(scheme.text, Self.schemeCharacters) == scheme.count
      else { throw Misuse("\(scheme.text.quoted) is not a scheme.") }
    }
    if raw.host.isEmpty {
      let isWeb = raw.scheme.map { URLParts.defaultPort(of: $0.text.lowercased()) != nil } ?? false
      if isWeb || raw.path.isEmpty { throw Misuse("It has no host.") }
    }
    if raw.scheme == nil, raw.port?.isEmpty == true || ["http", "https"].contains(raw.host.text) {
      throw Misuse("Its scheme must end in \"://\".")
    }
    let isIPv6 = raw.host.first == UInt8(ascii: "[") && raw.host.last == UInt8(ascii: "]")
    guard isIPv6 || strcspn(raw.host.text, Self.notInHosts) == raw.host.count
    else { throw Misuse("\(raw.host.text.quoted) is not a host.") }
  }

  private static func host(_ bytes: ArraySlice<UInt8>) -> Glob? {
    if bytes.isEmpty || bytes.text == "*" { return nil }
    var name = bytes.text
    // URL turns an international name into Punycode, so the pattern must too.
    if bytes.contains(where: { $0 >= 0x80 }), let url = URL(string: "https://\(name)") {
      name = RawURL(url.absoluteString).host.text
    }
    return Glob(name.lowercased().utf8Bytes)
  }

  private static func port(_ bytes: ArraySlice<UInt8>?, scheme: String?) throws -> Int? {
    guard let text = bytes?.text else { return scheme.flatMap(URLParts.defaultPort) }
    if text == "*" { return nil }
    guard let port = UInt16(text) else {
      throw Misuse("The port must be a number up to 65535, or *.")
    }
    return Int(port)
  }

  private static func query(_ bytes: ArraySlice<UInt8>) -> FieldsPattern {
    FieldsPattern(
      bytes.split(separator: UInt8(ascii: "&")).compactMap { item in
        Field(urlEncoded: item.text).map {
          FieldsPattern.Item(
            name: $0.name, value: Glob(item.cut(at: "=").after ?? [], plusIsSpace: true))
        }
      })
  }
}
