import Foundation

extension NotificationObserver {
  /// Calls `handler` on the main actor for each notification of a name.
  ///
  /// A post from the main thread arrives before `post` returns. A post from another thread arrives
  /// later, unless the token was cancelled or released meanwhile.
  @inlinable @inline(__always)
  public func observeOnMainActor(
    _ name: Notification.Name, from sender: AnyObject? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    using handler: @escaping @MainActor (Notification) -> Void
  ) -> NotificationToken {
    let relay = MainActorRelay(handler)
    return relay.token(
      ending: observe(name, from: sender, fileID: fileID, filePath: filePath, line: line) {
        relay.send($0)
      })
  }

  /// Calls `handler` on the main actor with each payload of a key.
  ///
  /// The payload is read on the posting thread. It arrives as a plain notification would.
  @inlinable @inline(__always)
  public func observeOnMainActor<Payload: Sendable>(
    _ key: NotificationKey<Payload>, from sender: AnyObject? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    using handler: @escaping @MainActor (Payload) -> Void
  ) -> NotificationToken {
    let relay = MainActorRelay(handler)
    return relay.token(
      ending: observe(key, from: sender, fileID: fileID, filePath: filePath, line: line) {
        relay.send($0)
      })
  }
}
