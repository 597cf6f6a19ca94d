import Foundation
import NotificationSeams

// The first release asked for a `Sendable` payload, which rules out a model whose `==` is tied to
// the main actor. These keep its signatures, and are disfavored so that the others are chosen.

/// Fails the test unless a key is posted `count` times with `payload` while `body` runs.
@_disfavoredOverload
@discardableResult
public func expectNotification<Payload: Equatable & Sendable>(
  _ key: NotificationKey<Payload>, on center: any NotificationObserver, count: any PostCount = 1,
  from sender: AnyObject? = nil, payload: Payload,
  fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
  _ body: () throws -> Void
) rethrows -> [Payload] {
  try expectNotification(
    key, on: center, count: count, from: sender, payload: payload,
    fileID: fileID, filePath: filePath, line: line, body)
}

/// Fails the test unless a key is posted `count` times with `payload` before `body` returns.
@_disfavoredOverload
@discardableResult
public func expectNotification<Payload: Equatable & Sendable>(
  _ key: NotificationKey<Payload>, on center: any NotificationObserver, count: any PostCount = 1,
  from sender: AnyObject? = nil, payload: Payload,
  isolation: isolated (any Actor)? = #isolation,
  fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
  _ body: () async throws -> Void
) async rethrows -> [Payload] {
  try await expectNotification(
    key, on: center, count: count, from: sender, payload: payload,
    fileID: fileID, filePath: filePath, line: line, body)
}
