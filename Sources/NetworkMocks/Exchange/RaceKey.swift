internal import CUnderstudyZlib
import Foundation

/// What puts a request in its place among those that race it, the same way on every run.
struct RaceKey: Sendable {
  /// Decides who reaches the stubs first: a sender's own order comes before the URL.
  let forAnswers: String
  /// Orders the transcript's lines, and events that fall due together: the URL comes first.
  let forListing: String

  init(
    _ request: ReceivedRequest, answeredBy stubs: StubTable.Candidates, from sender: Sender?,
    at time: Duration
  ) {
    let own = Self.key(for: request, among: stubs)
    forAnswers = sender?.key(at: time, otherwise: own) ?? own
    forListing = "\(request.summary)\0\(forAnswers)"
  }

  /// Tells requests apart by method and URL, then by stub, then by body.
  private static func key(for request: ReceivedRequest, among stubs: StubTable.Candidates) -> String
  {
    let place = Array(stubs.reversed()).lastIndex { $0.mayAnswer(request) }
    var body = request.body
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
