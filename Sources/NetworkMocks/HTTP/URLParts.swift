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
  init(_ text: String) { self = ByteString.with(text, URLParts.init(bytes:)) }

  private init(bytes: ByteString) {
    let layout = URLLayout(bytes)
    scheme = bytes.text(from: 0, to: layout.scheme?.upperBound ?? 0).lowercased()
    host = bytes.decoded(from: layout.host.lowerBound, to: layout.host.upperBound).lowercased()
    (port, segments, query) = (Self.defaultPort(of: scheme), [], [])
    if let range = layout.port,
      let number = Int(bytes.text(from: range.lowerBound, to: range.upperBound))
    {
      port = number
    }
    let end = layout.path.upperBound
    var start = min(layout.path.lowerBound + 1, end)
    while start <= end {
      let slash = bytes.index(of: "/", from: start, to: end)
      segments.append(bytes.decoded(from: start, to: slash))
      start = slash + 1
    }
    if let range = layout.query {
      query = Field.list(in: bytes, from: range.lowerBound, to: range.upperBound)
    }
  }

  var isHTTP: Bool { scheme == "https" || scheme == "http" }

  static func defaultPort(of scheme: String) -> Int? {
    scheme == "https" || scheme == "wss" ? 443 : scheme == "http" || scheme == "ws" ? 80 : nil
  }
}
