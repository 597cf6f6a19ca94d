import Foundation

/// A notification's name together with the type of what it carries.
///
/// ```swift
/// let cartChanged = NotificationKey<Int>("cart.changed")
/// center.post(cartChanged, 3)  // userInfo is ["payload": 3]
/// ```
public struct NotificationKey<Payload>: Sendable {
  /// The name that the notification is posted under.
  public let name: Notification.Name

  private let read: @Sendable (Notification) -> Payload?
  private let write: @Sendable (Payload) -> [AnyHashable: Any]?

  /// Makes a key whose payload is one entry of `userInfo`.
  public init(_ name: String, userInfoKey: String = "payload") {
    self.init(Notification.Name(name), userInfoKey: userInfoKey)
  }

  /// Makes a key for an existing name, whose payload is one entry of `userInfo`.
  ///
  /// A `Void` payload needs no entry, so every notification of that name matches.
  public init(_ name: Notification.Name, userInfoKey: String = "payload") {
    self.name = name
    let isVoid = Payload.self == Void.self
    read = { @Sendable post in isVoid ? () as? Payload : Self.entry(userInfoKey, of: post) }
    write = { @Sendable payload in isVoid ? nil : [userInfoKey: payload] }
  }

  /// Makes a key that reads an existing notification, such as one that the system posts.
  ///
  /// - Parameters:
  ///   - name: The name of the existing notification.
  ///   - read: Builds the payload, on the posting thread. Returning `nil` skips the notification.
  ///   - write: Builds the `userInfo` that the system would send. Without it the key can still be
  ///     posted, but only observers of the key can read the payload.
  public init(
    _ name: Notification.Name,
    read: @escaping @Sendable (Notification) -> Payload?,
    write: (@Sendable (Payload) -> [AnyHashable: Any])? = nil
  ) {
    let wholePayload = "NotificationKey.payload"
    self.name = name
    self.read = { Self.entry(wholePayload, of: $0) ?? read($0) }
    self.write = { write?($0) ?? [wholePayload: $0] }
  }

  /// Reads a notification's payload, or gives `nil` if it has another name or no such payload.
  public func payload(of notification: Notification) -> Payload? {
    notification.name == name ? read(notification) : nil
  }

  /// Gives the `userInfo` that a payload travels in.
  package func userInfo(for payload: Payload) -> [AnyHashable: Any]? {
    write(payload)
  }

  private static func entry(_ key: String, of notification: Notification) -> Payload? {
    // Unwrap first: a missing entry must not read as the `nil` of an optional payload.
    guard let value = notification.userInfo?[key] else { return nil }
    return value as? Payload
  }
}
