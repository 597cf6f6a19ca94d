import Foundation

/// Something whose notifications can be observed.
///
/// An app passes a `NotificationCenter`. A test passes a `MockNotificationCenter`.
public protocol NotificationObserver: Sendable {
  /// Starts an observation. Implement this in a type of your own; call `observe` instead.
  ///
  /// A `nil` name or sender matches any. The source location is that of the call to `observe`.
  func addObservation(
    of name: Notification.Name?, from sender: AnyObject?,
    fileID: StaticString, filePath: StaticString, line: UInt,
    handler: @escaping @Sendable (Notification) -> Void
  ) -> NotificationToken
}

extension NotificationObserver {
  /// Calls `handler` for each notification of a name, until the token is cancelled or released.
  ///
  /// The handler runs on the posting thread. A sender is compared by identity and not retained.
  @inlinable @inline(__always)
  public func observe(
    _ name: Notification.Name, from sender: AnyObject? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    using handler: @escaping @Sendable (Notification) -> Void
  ) -> NotificationToken {
    addObservation(
      of: name, from: sender, fileID: fileID, filePath: pathInDebugBuilds(filePath, else: fileID),
      line: line, handler: handler)
  }

  /// Calls `handler` with each payload of a key, until the token is cancelled or released.
  ///
  /// The handler runs on the posting thread. A notification without such a payload is skipped.
  @inlinable @inline(__always)
  public func observe<Payload>(
    _ key: NotificationKey<Payload>, from sender: AnyObject? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    using handler: @escaping @Sendable (Payload) -> Void
  ) -> NotificationToken {
    observe(key.name, from: sender, fileID: fileID, filePath: filePath, line: line) {
      if let payload = key.payload(of: $0) { handler(payload) }
    }
  }

  /// Gives the payloads of a key, from this call on, as an asynchronous sequence.
  ///
  /// The observation ends when the iterating task is cancelled or the stream is released.
  @inlinable @inline(__always)
  public func payloads<Payload: Sendable>(
    of key: NotificationKey<Payload>, from sender: AnyObject? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> AsyncStream<Payload> {
    let (stream, continuation) = AsyncStream.makeStream(of: Payload.self)
    let token = observe(key, from: sender, fileID: fileID, filePath: filePath, line: line) {
      continuation.yield($0)
    }
    continuation.onTermination = { _ in token.cancel() }
    return stream
  }
}
