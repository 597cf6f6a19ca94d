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
    let own = Self.key(for: request, among: stubs)
    let (firstKey, place) = sender?.countRequest(at: time, key: own) ?? (own, 0)
    forAnswers = place == 0 ? own : "\(firstKey)\0\(place)\0\(own)"
    // The tilde sorts after every method.
    forListing = (place == 0 ? "" : "~\(place)\0") + "\(request.summary)\0\(forAnswers)"
  }

  /// Parsing a larger body would copy it several times.
  private static let largestComparedBody = 1 << 20

  /// Tells requests apart by method and URL, then by stub, then by body.
  private static func key(for request: ReceivedRequest, among stubs: StubTable.Candidates) -> String
  {
    let place = Array(stubs.reversed()).lastIndex { $0.mayAnswer(request) }
    var body = request.body
    guard body.count <= largestComparedBody else {
      // The low half of this checksum is the sum of the bytes, which no order of members changes.
      let sum = body.withUnsafeBytes {
        adler32(1, $0.bindMemory(to: UInt8.self).baseAddress, UInt32(clamping: $0.count)) & 0xFFFF
      }
      return "\(request.summary)\0\(place ?? 0)\0\(body.count)\0\(sum)"
    }
    // An encoder may write the members of an object in any order.
    if !body.isEmpty, let json = try? JSONSerialization.jsonObject(with: body) {
      body = (try? JSONSerialization.data(withJSONObject: json, options: .sortedKeys)) ?? body
    }
    let checksum = body.withUnsafeBytes {
      crc32(0, $0.bindMemory(to: UInt8.self).baseAddress, UInt32(clamping: $0.count))
    }
    let start = String(decoding: body.prefix(4096), as: UTF8.self)
    return "\(request.summary)\0\(place ?? 0)\0\(start)\0\(checksum)"
  }
}
