import Foundation

/// One event of a `text/event-stream` response. A string literal is an event with only data.
public struct ServerSentEvent: Hashable, Sendable, ExpressibleByStringInterpolation {
  /// The payload, which may have several lines.
  public var data: String
  /// The event's type.
  public var event: String?
  /// The identifier that a client sends back when it reconnects.
  public var id: String?
  /// How long a client should wait before it reconnects.
  public var retry: Duration?

  /// Makes an event. A line break in its type or identifier fails the test when it is stubbed.
  public init(data: String, event: String? = nil, id: String? = nil, retry: Duration? = nil) {
    self.data = data
    self.event = event
    self.id = id
    self.retry = retry
  }

  /// Makes an event with only data.
  public init(stringLiteral data: String) {
    self.init(data: data)
  }

  static func isStream(_ contentType: String?) -> Bool {
    contentType?.lowercased().hasPrefix("text/event-stream") == true
  }

  /// Cuts a stream after each event, which ends in an empty line. No byte is lost.
  static func split(_ stream: Data) -> [Data] {
    let (bytes, lineFeed) = ([UInt8](stream), UInt8(ascii: "\n"))
    var (events, start, lineStart, index) = ([Data](), 0, 0, 0)
    while index < bytes.count {
      let (byte, isLineEmpty) = (bytes[index], index == lineStart)
      index += 1
      guard byte.isLineBreak else { continue }
      if byte != lineFeed, index < bytes.count, bytes[index] == lineFeed { index += 1 }
      if isLineEmpty, lineStart > start {
        events.append(Data(bytes[start..<index]))
        start = index
      }
      lineStart = index
    }
    return start < bytes.count ? events + [Data(bytes[start...])] : events
  }

  /// See https://html.spec.whatwg.org/multipage/server-sent-events.html.
  func encoded() throws -> Data {
    var lines: [String] = []
    for case (let name, let value?) in [("event", event), ("id", id)] {
      guard !value.utf8.contains(where: \.isLineBreak) else {
        throw Misuse(
          "The \(name) \(value.quoted) of a server-sent event has a line break. Remove it.")
      }
      lines.append("\(name): \(value)")
    }
    if let retry {
      guard retry >= .zero else {
        throw Misuse("The retry time is negative: \(retry.readable). Pass zero or more.")
      }
      lines.append("retry: \(retry.nanoseconds / 1_000_000)")
    }
    lines += data.split(omittingEmptySubsequences: false) {
      $0 == "\n" || $0 == "\r" || $0 == "\r\n"
    }
    .map { "data: \($0)" }
    return Data((lines.joined(separator: "\n") + "\n\n").utf8)
  }
}
