import Foundation

/// Applies a `Redaction`, and remembers what it took out so that copies can be found elsewhere.
struct Redactor {
  let rules: Redaction
  private(set) var secrets: Set<String> = []
  /// How many values enclose the one that is being redacted.
  var nesting = 0

  init(_ rules: Redaction) {
    self.rules = rules
  }

  /// The placeholder for a value. An empty value hides nothing, and stays.
  mutating func hide(_ value: String) -> String {
    if value.utf8.count >= CopyRemover.shortestSecret, !rules.isName(value) {
      secrets.insert(value)
    }
    return value.isEmpty ? "" : rules.placeholder
  }

  mutating func url(_ text: String) -> String {
    var raw = RawURL(text)
    if rules.covers("password") { raw.userInfo = raw.userInfo.map { hide($0.text).utf8Bytes } }
    raw.path = path(raw.path)
    raw.query = raw.query.map { form($0) }
    raw.fragment = raw.fragment.map { form($0) }
    return raw.text
  }

  /// Redacts JWTs, and parameters such as `;jsessionid=1`.
  mutating func path(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    let bytes = credentials(in: bytes)
    guard bytes.contains(UInt8(ascii: ";")) else { return bytes }
    return bytes.mapPieces(between: "/") { segment in
      guard case (let name, let parameters?) = segment.cut(at: ";") else { return segment }
      return name + ";".utf8 + parameters.mapPieces(between: ";") { form($0) }
    }
  }

  /// Redacts `a=1&b=2`, and leaves every other byte as it was.
  mutating func form(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    let fields = Field.list(urlEncoded: bytes)
    let labelled = rules.labelledNames(among: fields)
    return bytes.mapPieces(between: "&") { item in
      guard case (let name, let value?) = item.cut(at: "=") else { return item }
      let decoded = value.percentDecoded(plusIsSpace: true)
      let key = name.percentDecoded(plusIsSpace: true)
      if labelled.contains(key) || rules.covers(parameter: key, value: decoded, among: fields) {
        _ = hide(value.text)
        return name + ("=" + hide(decoded)).utf8
      }
      let inner = embedded(decoded)
      guard inner != decoded else { return item }
      // A recorded query is a pattern. If this one would not match the value, all of it goes.
      let encoded = inner.percentEncoded(keeping: "*")
      let pattern = Glob(encoded.replacingOccurrences(of: rules.placeholder, with: "*").utf8Bytes)
      return name + ("=" + (pattern.matches(decoded) ? encoded : rules.placeholder)).utf8
    }
  }

  mutating func header(_ field: Field) -> Field {
    Field(name: field.name, value: headerValue(field.value, named: field.name))
  }

  private mutating func headerValue(_ value: String, named name: String) -> String {
    guard rules.covers(name) else {
      let holdsURL = ["location", "content-location", "referer"].contains(name.lowercased())
      return holdsURL ? url(value) : embedded(value)
    }
    var parts = value.components(separatedBy: ";")
    switch name.lowercased() {
    case "cookie": parts = parts.map { cookie($0) }
    // The name and attributes stay, so that the replayed cookie is still stored and sent.
    case "set-cookie": parts = parts.prefix(1).map { cookie($0) } + parts.dropFirst()
    default:
      guard name.lowercased().hasSuffix("authorization"),
        case (let scheme, let credential?) = value.utf8Bytes.cut(at: " ")
      else { return hide(value) }
      return scheme.text + " " + hide(credential.text)
    }
    return parts.joined(separator: ";")
  }

  private mutating func cookie(_ pair: String) -> String {
    guard case (let name, let value?) = pair.utf8Bytes.cut(at: "=") else { return hide(pair) }
    return name.text + "=" + hide(value.text)
  }
}
