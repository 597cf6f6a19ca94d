import Foundation

/// Applies a `Redaction`, and remembers what it took out so that copies can be found elsewhere.
struct Redactor {
  let rules: Redaction
  private var secrets: Set<String> = []

  /// A shorter value, such as "password" or "en-US", turns up in other text by chance.
  private static let shortestTracedSecret = 12

  init(_ rules: Redaction) {
    self.rules = rules
  }

  /// The placeholder for a value. An empty value hides nothing, and stays.
  mutating func hide(_ value: String) -> String {
    if value.utf8.count >= Self.shortestTracedSecret, !rules.covers(value) { secrets.insert(value) }
    return value.isEmpty ? "" : rules.placeholder
  }

  mutating func url(_ text: String) -> String {
    var raw = RawURL(text)
    if rules.covers("password") { raw.userInfo = raw.userInfo.map { hide($0.text).utf8Bytes } }
    raw.query = raw.query.map { form($0) }
    raw.fragment = raw.fragment.map { form($0) }
    return raw.text
  }

  /// Redacts `a=1&b=2`, and leaves every other byte as it was.
  mutating func form(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    let fields = Field.list(urlEncoded: bytes)
    let items = bytes.split(separator: UInt8(ascii: "&"), omittingEmptySubsequences: false).map {
      item -> ArraySlice<UInt8> in
      guard case (let name, let value?) = item.cut(at: "="),
        rules.covers(parameter: name.percentDecoded(plusIsSpace: true), among: fields)
      else { return item }
      _ = hide(value.text)
      return name + ("=" + hide(value.percentDecoded(plusIsSpace: true))).utf8
    }
    return ArraySlice(items.joined(separator: [UInt8(ascii: "&")]))
  }

  mutating func header(_ field: Field) -> Field {
    Field(name: field.name, value: headerValue(field.value, named: field.name))
  }

  private mutating func headerValue(_ value: String, named name: String) -> String {
    guard rules.covers(name) else {
      let holdsURL = ["location", "content-location", "referer"].contains(name.lowercased())
      return holdsURL ? url(value) : value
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

  /// Returns a function that takes every long value hidden so far out of any text.
  func copyRemover() -> (String) -> String {
    // Filing the secrets by how they begin makes one pass over the text enough.
    let length = Self.shortestTracedSecret
    let spellings = secrets.flatMap { [$0, $0.replacingOccurrences(of: "/", with: "\\/")] }
    let longestFirst = spellings.map(\.utf8Bytes).sorted { $0.count > $1.count }
    let byStart = Dictionary(grouping: longestFirst) { $0.prefix(length) }
    let placeholder = rules.placeholder
    return { text in
      guard !byStart.isEmpty else { return text }
      var (rest, result) = (text.utf8Bytes, [UInt8]())
      while let byte = rest.first {
        let secret = byStart[rest.prefix(length)]?.first { rest.starts(with: $0) }
        if secret == nil { result.append(byte) } else { result += placeholder.utf8 }
        rest = rest.dropFirst(secret?.count ?? 1)
      }
      return result[...].text
    }
  }
}
