internal import CUnderstudyZlib
import Foundation

/// What puts a request in its place among those that race it, the same way on every run.
struct RaceKey: Sendable {
  /// Decides who reaches the stubs first: a sender's own order comes before the URL.
  let forAnswers: String
  /// Orders the transcript's lines, and events that fall due together. A sender's first request
  /// comes before its second, which it may have caused, and after that the URL decides.
  let forListing: String

  init(
    _ request: ReceivedRequest, answeredBy stubs: StubTable.Candidates, from sender: Sender?,
    at time: Duration
  ) {
    let address = Self.address(of: request)
    let own = "\(address)\0\(Self.content(of: request, among: stubs))\0\(request.urlText)"
    let (firstKey, place) = sender?.countRequest(at: time, key: own) ?? (own, 0)
    forAnswers = place == 0 ? own : "\(firstKey)\0\(place)\0\(own)"
    // The tilde sorts after every method.
    forListing = (place == 0 ? "" : "~\(place)\0") + "\(address)\0\(forAnswers)"
  }

  /// Parsing a larger body would copy it several times.
  private static let largestComparedBody = 1 << 20

  /// A query value of this many bytes may be a signature or a nonce, which differs on every run.
  private static let shortestRandomValue = 12

  /// The method and URL, without the values that may be random. Those decide only when nothing else does.
  private static func address(of request: ReceivedRequest) -> String {
    let query = request.url.query
    guard query.contains(where: { $0.value.utf8.count >= shortestRandomValue }) else {
      return request.method.description + " " + request.urlText
    }
    let items = query.map {
      "\($0.name)=\($0.value.utf8.count < shortestRandomValue ? $0.value : "*")"
    }
    return
      "\(request.method) \(request.urlText.prefix { $0 != "?" })?\(items.joined(separator: "&"))"
  }

  /// Tells requests to one URL apart by stub, then by body.
  private static func content(of request: ReceivedRequest, among stubs: StubTable.Candidates)
    -> String
  {
    let place = Array(stubs.reversed()).lastIndex { $0.mayAnswer(request) }
    var body = request.body
    guard body.count <= largestComparedBody else {
      // The low half of this checksum is the sum of the bytes, which no order of members changes.
      let sum = body.withUnsafeBytes {
        adler32(1, $0.bindMemory(to: UInt8.self).baseAddress, UInt32(clamping: $0.count)) & 0xFFFF
      }
      return "\(place ?? 0)\0\(body.count)\0\(sum)"
    }
    // An encoder may write the members of an object in any order.
    if !body.isEmpty, let json = try? JSONSerialization.jsonObject(with: body) {
      body = (try? JSONSerialization.data(withJSONObject: json, options: .sortedKeys)) ?? body
    }
    let checksum = body.withUnsafeBytes {
      crc32(0, $0.bindMemory(to: UInt8.self).baseAddress, UInt32(clamping: $0.count))
    }
    let start = String(decoding: body.prefix(4096), as: UTF8.self)
    return "\(place ?? 0)\0\(start)\0\(checksum)"
  }
}

extension TieOrder {
  /// There is no key where nothing races.
  static func racing(ifKeyed key: String?) -> TieOrder {
    key.map { .racing(key: $0) } ?? .scheduled
  }
}
