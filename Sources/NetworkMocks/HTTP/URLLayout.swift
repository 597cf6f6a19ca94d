/// Where the parts of a URL or a URL pattern lie among its bytes.
///
/// `URLComponents` refuses patterns, differs between platforms, and is slower than a whole request
/// is allowed to be.
struct URLLayout {
  private(set) var scheme: Range<Int>?
  private(set) var userInfo: Range<Int>?
  private(set) var host: Range<Int>
  private(set) var port: Range<Int>?
  let path: Range<Int>
  let query: Range<Int>?
  let fragment: Range<Int>?

  init(_ bytes: ByteString) {
    let hash = bytes.index(of: "#", from: 0, to: bytes.count)
    let end = bytes.index(of: "?", from: 0, to: hash)
    fragment = hash < bytes.count ? hash + 1..<bytes.count : nil
    query = end < hash ? end + 1..<hash : nil
    var (start, slash) = (0, bytes.index(of: "/", from: 0, to: end))
    if slash > 0, slash + 1 < end, bytes.has(":", at: slash - 1), bytes.has("/", at: slash + 1) {
      (scheme, start) = (0..<slash - 1, slash + 2)
      slash = bytes.index(of: "/", from: start, to: end)
    }
    path = slash..<end
    if let at = bytes.lastIndex(of: "@", from: start, to: slash) {
      (userInfo, start) = (start..<at, at + 1)
    }
    host = start..<slash
    if let colon = bytes.lastIndex(of: ":", from: start, to: slash),
      bytes.index(of: "]", from: colon, to: slash) == slash
    {
      (host, port) = (start..<colon, colon + 1..<slash)
    }
  }
}
