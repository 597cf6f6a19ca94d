import Foundation

/// Finds the secrets and the doubtful values in the parts of an HTTP message.
///
/// It adds what HTTP knows to the scanner's rules.
struct SecretFinder {
  typealias Occurrence = SecretScanner.Occurrence

  /// Request headers whose random values are public, by the ends of their normalized names.
  private static let publicHeaders = [
    "accept", "useragent", "match", "range", "traceparent", "trace", "baggage", "websocketkey",
  ]

  var scanner: SecretScanner

  init(_ redaction: Redaction) { scanner = SecretScanner(redaction.rules) }

  /// The scheme and host stay, whatever they are a copy of.
  mutating func findings(inURL url: String) -> [Occurrence] {
    let raw = RawURL(url)
    return scanner.findings(in: Array(url.utf8), from: .requestHead).filter {
      !$0.range.overlaps(raw.host.indices)
    }
  }

  mutating func findings(inHeader field: Field, isSent: Bool) -> [Occurrence] {
    let (bytes, name) = (Array(field.value.utf8), SecretRules.normalized(field.name))
    var meaning = scanner.rules.meaning(of: field.name)
    if meaning >= .possible, name == "cookie" || name == "setcookie" {
      return findings(inCookies: bytes.split(separator: 0x3B).prefix(name == "cookie" ? .max : 1))
    }
    if isSent, meaning < .added, meaning > .kept {
      if Self.publicHeaders.contains(where: name.hasSuffix) {
        meaning = .identifier
      } else if meaning >= .possible || meaning == .unlikely && ValueTraits(bytes[...]).isRandom {
        meaning = .certain
      }
    } else if meaning == .plain, name != "location" {
      // Every server and proxy on the way adds random values of its own.
      meaning = .identifier
    }
    return scanner.findings(
      in: bytes, named: field.name, meaning: meaning, from: isSent ? .requestHead : .response)
  }

  /// Names and attributes stay, so that a replayed cookie is still stored and sent.
  private mutating func findings(inCookies pairs: ArraySlice<ArraySlice<UInt8>>) -> [Occurrence] {
    pairs.flatMap { pair in
      let (name, after) = pair.cut(at: "=")
      let value = (after ?? name).drop(while: \.isWhitespace)
      guard !value.isEmpty, scanner.rules.meaning(of: name.text) != .kept else {
        return [Occurrence]()
      }
      let whole = scanner.findings(
        in: Array(value), named: "Cookie",
        meaning: scanner.rules.usesStandardRules ? .certain : .added, from: .requestHead)
      return whole.map { $0.moved(by: value.startIndex) }
    }
  }

  mutating func findings(inBody body: Data, contentType: String?, isSent: Bool) -> [Occurrence] {
    let source: SecretScanner.Source = isSent ? .requestBody : .response
    let parts = MultipartPart.parse(body, contentType: contentType)
    guard !parts.isEmpty else {
      let isMedia = ["image/", "audio/", "video/", "font/"].contains {
        contentType?.hasPrefix($0) == true
      }
      return scanner.findings(in: Array(body), meaning: isMedia ? .identifier : nil, from: source)
    }
    return parts.flatMap { part, range in
      scanner.findings(in: Array(part.data), named: part.name, from: source)
        .map { $0.moved(by: range.lowerBound - body.startIndex) }
    }
  }
}

extension SecretScanner.Occurrence {
  fileprivate func moved(by offset: Int) -> Self {
    var moved = self
    moved.range = range.lowerBound + offset..<range.upperBound + offset
    return moved
  }
}
