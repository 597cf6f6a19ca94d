import Foundation

/// Finds the secrets in the parts of an HTTP message. It adds what HTTP knows to the scanner's rules.
struct SecretFinder {
  typealias Occurrence = SecretScanner.Occurrence

  /// Request headers whose random values are no credentials, by the ends of their normalized names.
  private static let wellKnownHeaders = [
    "accept", "contenttype", "contentmd5", "contentsha256", "digest", "useragent", "referer",
    "origin",
    "host", "match", "range", "requestid", "correlationid", "invocationid", "traceid", "spanid",
    "traceparent", "tracestate", "trace", "baggage", "idempotencykey", "websocketkey", "version",
    "lasteventid", "date",
  ]

  var scanner: SecretScanner

  init(_ redaction: Redaction) { scanner = SecretScanner(redaction.rules) }

  /// The scheme and host stay, whatever they are a copy of.
  mutating func findings(inURL url: String) -> [Occurrence] {
    let raw = RawURL(url)
    return scanner.findings(in: Array(url.utf8), isSent: true).filter {
      !$0.range.overlaps(raw.host.indices)
    }
  }

  mutating func findings(inHeader field: Field, isSent: Bool) -> [Occurrence] {
    let (bytes, name) = (Array(field.value.utf8), SecretRules.normalized(field.name))
    let rules = scanner.rules
    guard rules.meaning(of: name) != .kept else { return [] }
    guard name == "cookie" || name == "setcookie",
      rules.usesStandardRules || rules.added.contains(name)
    else {
      let isUnknown =
        isSent && rules.usesStandardRules && !Self.wellKnownHeaders.contains(where: name.hasSuffix)
      return scanner.findings(
        in: bytes, named: name, meaningAtLeast: isUnknown ? .possible : .plain, isSent: isSent)
    }
    // Names and attributes stay, so that a replayed cookie is still stored and sent.
    return bytes.split(separator: UInt8(ascii: ";")).prefix(name == "cookie" ? .max : 1).flatMap {
      pair in
      let (name, after) = pair.cut(at: "=")
      let value = (after ?? name).drop(while: \.isWhitespace)
      guard !value.isEmpty, rules.meaning(of: name.text) != .kept else { return [Occurrence]() }
      let whole = scanner.findings(in: Array(value), meaningAtLeast: .certain, isSent: true)
      return (whole.isEmpty ? [Occurrence(range: 0..<value.count, text: Array(value))] : whole)
        .map { $0.moved(by: value.startIndex) }
    }
  }

  mutating func findings(inBody body: Data, contentType: String?, isSent: Bool) -> [Occurrence] {
    let parts = MultipartPart.parse(body, contentType: contentType)
    guard !parts.isEmpty else { return scanner.findings(in: Array(body), isSent: isSent) }
    return parts.flatMap { part, range in
      scanner.findings(in: Array(part.data), named: part.name, isSent: isSent)
        .map { $0.moved(by: range.lowerBound - body.startIndex) }
    }
  }
}

extension SecretScanner.Occurrence {
  fileprivate func moved(by offset: Int) -> Self {
    Self(range: range.lowerBound + offset..<range.upperBound + offset, text: text)
  }
}
