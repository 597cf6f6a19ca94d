import Foundation

/// The decoded parts of a URL, in the form in which they are compared.
struct URLParts: Hashable, Sendable {
  var scheme: String
  var host: String
  /// The port that the URL names, or else its scheme's.
  var port: Int?
  var segments: [String]
  var query: [Field]
}

extension URLParts {
  init(_ text: String) {
    let raw = RawURL(text)
    scheme = raw.scheme?.text.lowercased() ?? ""
    host = raw.host.percentDecoded().lowercased()
    port = raw.port.flatMap { Int($0.text) } ?? Self.defaultPort(of: scheme)
    segments = raw.segments.map { $0.percentDecoded() }
    query = raw.query.map { Field.list(urlEncoded: $0) } ?? []
  }

  var isHTTP: Bool { scheme == "https" || scheme == "http" }

  static func defaultPort(of scheme: String) -> Int? {
    scheme == "https" || scheme == "wss" ? 443 : scheme == "http" || scheme == "ws" ? 80 : nil
  }
}
