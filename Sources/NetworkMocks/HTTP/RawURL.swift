/// A URL or a URL pattern cut into its parts, with nothing decoded or checked.
///
/// `URLComponents` refuses patterns, differs between platforms, and is slower than a whole request
/// is allowed to be.
struct RawURL {
  var scheme: ArraySlice<UInt8>?
  var userInfo: ArraySlice<UInt8>?
  var host: ArraySlice<UInt8>
  var port: ArraySlice<UInt8>?
  var path: ArraySlice<UInt8>
  var query: ArraySlice<UInt8>?
  var fragment: ArraySlice<UInt8>?

  init(_ text: String) {
    var rest = text.utf8Bytes
    (rest, fragment) = rest.cut(at: "#")
    (rest, query) = rest.cut(at: "?")
    let (slash, colon) = (UInt8(ascii: "/"), UInt8(ascii: ":"))
    if let index = rest.firstIndex(of: slash), rest[..<index].last == colon,
      rest[(index + 1)...].first == slash
    {
      scheme = rest[..<(index - 1)]
      rest = rest[(index + 2)...]
    }
    let pathStart = rest.firstIndex(of: slash) ?? rest.endIndex
    (host, path) = (rest[..<pathStart], rest[pathStart...])
    if host.firstIndex(of: UInt8(ascii: "@")) != nil,
      let index = host.lastIndex(of: UInt8(ascii: "@"))
    {
      (userInfo, host) = (host[..<index], host[(index + 1)...])
    }
    if host.firstIndex(of: colon) != nil, let index = host.lastIndex(of: colon),
      !host[index...].contains(UInt8(ascii: "]"))
    {
      (host, port) = (host[..<index], host[(index + 1)...])
    }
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
