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
    query = Field.list(urlEncoded: raw.query ?? [])
  }

  /// Takes the parts from a URL that has been parsed already.
  init(_ url: URL) {
    let name = url.host(percentEncoded: true) ?? ""
    // `URL` spells an international name or an IPv6 address otherwise than its text does.
    guard !name.contains(anyOf: "%:"), name.utf8.count == name.utf16.count else {
      self.init(url.absoluteString)
      return
    }
    let (scheme, path) = (url.scheme?.lowercased() ?? "", url.path(percentEncoded: true))
    var segments = path.components(separatedBy: "/")
    if segments.count > 1 { segments.removeFirst() }
    if path.contains(anyOf: "%") { segments = segments.map { $0.percentDecoded() } }
    self.init(
      scheme: scheme, host: name.lowercased(), port: url.port ?? Self.defaultPort(of: scheme),
      segments: segments, query: Field.list(urlEncoded: url.query(percentEncoded: true) ?? ""))
  }

  var isHTTP: Bool { scheme == "https" || scheme == "http" }

  static func defaultPort(of scheme: String) -> Int? {
    scheme == "https" || scheme == "wss" ? 443 : scheme == "http" || scheme == "ws" ? 80 : nil
  }
}
