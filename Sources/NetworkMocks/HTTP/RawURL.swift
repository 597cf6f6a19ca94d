/// A URL or a URL pattern cut into its parts, with nothing decoded or checked.
struct RawURL {
  var scheme: ArraySlice<UInt8>?
  var userInfo: ArraySlice<UInt8>?
  var host: ArraySlice<UInt8>
  var port: ArraySlice<UInt8>?
  var path: ArraySlice<UInt8>
  var query: ArraySlice<UInt8>?
  var fragment: ArraySlice<UInt8>?

  init(_ text: String) {
    let (bytes, layout) = (text.utf8Bytes, ByteString.with(text, URLLayout.init))
    func part(_ range: Range<Int>?) -> ArraySlice<UInt8>? { range.map { bytes[$0] } }
    (scheme, userInfo, port) = (part(layout.scheme), part(layout.userInfo), part(layout.port))
    (host, path) = (bytes[layout.host], bytes[layout.path])
    (query, fragment) = (part(layout.query), part(layout.fragment))
  }

  /// The parts between the path's slashes. The root is one empty segment.
  var segments: [ArraySlice<UInt8>] {
    var (segments, rest) = ([ArraySlice<UInt8>](), Optional(path.dropFirst()))
    while let (segment, after) = rest?.cut(at: "/") {
      segments.append(segment)
      rest = after
    }
    return segments
  }

  var text: String {
    var result = scheme.map { $0.text + "://" } ?? ""
    if let userInfo { result += userInfo.text + "@" }
    result += host.text
    if let port { result += ":" + port.text }
    result += path.text
    if let query { result += "?" + query.text }
    if let fragment { result += "#" + fragment.text }
    return result
  }
}
