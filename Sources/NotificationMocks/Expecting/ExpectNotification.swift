import Foundation
import NotificationSeams
import UnderstudyCore

/// Fails the test unless a notification is posted `count` times while `body` runs, and returns them.
///
/// Posts from any thread count, and `test` runs on the posting thread. If `body` throws, nothing is
/// checked.
@discardableResult
public func expectNotification(
  _ name: Notification.Name, on center: any NotificationObserver, count: any ExpectedCount = 1,
  from sender: AnyObject? = nil, where test: (@Sendable (Notification) -> Bool)? = nil,
  fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
  _ body: () throws -> Void
) rethrows -> [Notification] {
  let filter = NotificationFilter([name], from: sender, where: test)
  let recorder = NotificationRecorder(filter, on: center, at: CallSite(fileID, filePath, line))
  try body()
  return recorder.finish(expecting: count)
}

/// Fails the test unless a notification is posted `count` times before `body` returns.
///
/// It does not wait beyond that, so await the work that posts inside the closure.
@discardableResult
public func expectNotification(
  _ name: Notification.Name, on center: any NotificationObserver, count: any ExpectedCount = 1,
  from sender: AnyObject? = nil, where test: (@Sendable (Notification) -> Bool)? = nil,
  isolation: isolated (any Actor)? = #isolation,
  fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
  _ body: () async throws -> Void
) async rethrows -> [Notification] {
  let filter = NotificationFilter([name], from: sender, where: test)
  let recorder = NotificationRecorder(filter, on: center, at: CallSite(fileID, filePath, line))
  try await body()
  return recorder.finish(expecting: count)
}

/// Fails the test unless a key is posted `count` times while `body` runs, and returns the payloads.
@discardableResult
public func expectNotification<Payload>(
  _ key: NotificationKey<Payload>, on center: any NotificationObserver,
  count: any ExpectedCount = 1,
  from sender: AnyObject? = nil, where test: (@Sendable (Payload) -> Bool)? = nil,
  fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
  _ body: () throws -> Void
) rethrows -> [Payload] {
  let filter = NotificationFilter(key, from: sender, where: test)
  let recorder = NotificationRecorder(filter, on: center, at: CallSite(fileID, filePath, line))
  try body()
  return recorder.finish(expecting: count)
}

/// Fails the test unless a key is posted `count` times before `body` returns, and returns the payloads.
@discardableResult
public func expectNotification<Payload>(
  _ key: NotificationKey<Payload>, on center: any NotificationObserver,
  count: any ExpectedCount = 1,
  from sender: AnyObject? = nil, where test: (@Sendable (Payload) -> Bool)? = nil,
  isolation: isolated (any Actor)? = #isolation,
  fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
  _ body: () async throws -> Void
) async rethrows -> [Payload] {
  let filter = NotificationFilter(key, from: sender, where: test)
  let recorder = NotificationRecorder(filter, on: center, at: CallSite(fileID, filePath, line))
  try await body()
  return recorder.finish(expecting: count)
}

/// Fails the test unless a key is posted `count` times with `payload` while `body` runs.
@discardableResult
public func expectNotification<Payload: Equatable>(
  _ key: NotificationKey<Payload>, on center: any NotificationObserver,
  count: any ExpectedCount = 1,
  from sender: AnyObject? = nil, payload: Payload,
  fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
  _ body: () throws -> Void
) rethrows -> [Payload] {
  let filter = NotificationFilter(key, from: sender, payload: payload) { $0 == payload }
  let recorder = NotificationRecorder(filter, on: center, at: CallSite(fileID, filePath, line))
  try body()
  recorder.stop(decidingBy: { $0 == payload })
  return recorder.finish(expecting: count)
}

/// Fails the test unless a key is posted `count` times with `payload` before `body` returns.
@discardableResult
public func expectNotification<Payload: Equatable>(
  _ key: NotificationKey<Payload>, on center: any NotificationObserver,
  count: any ExpectedCount = 1,
  from sender: AnyObject? = nil, payload: Payload,
  isolation: isolated (any Actor)? = #isolation,
  fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
  _ body: () async throws -> Void
) async rethrows -> [Payload] {
  let filter = NotificationFilter(key, from: sender, payload: payload) { $0 == payload }
  let recorder = NotificationRecorder(filter, on: center, at: CallSite(fileID, filePath, line))
  try await body()
  recorder.stop(decidingBy: { $0 == payload })
  return recorder.finish(expecting: count)
}
