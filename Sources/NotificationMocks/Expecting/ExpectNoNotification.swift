import Foundation
import NotificationSeams
import UnderstudyCore

/// Fails the test if a notification is posted, from any thread, while `body` runs.
public func expectNoNotification(
  _ name: Notification.Name, on center: any NotificationObserver, from sender: AnyObject? = nil,
  where test: (@Sendable (Notification) -> Bool)? = nil,
  fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
  _ body: () throws -> Void
) rethrows {
  let filter = NotificationFilter([name], from: sender, where: test)
  let recorder = NotificationRecorder(filter, on: center, at: CallSite(fileID, filePath, line))
  try body()
  _ = recorder.finish(expecting: 0)
}

/// Fails the test if a notification is posted before an asynchronous `body` returns.
public func expectNoNotification(
  _ name: Notification.Name, on center: any NotificationObserver, from sender: AnyObject? = nil,
  where test: (@Sendable (Notification) -> Bool)? = nil,
  isolation: isolated (any Actor)? = #isolation,
  fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
  _ body: () async throws -> Void
) async rethrows {
  let filter = NotificationFilter([name], from: sender, where: test)
  let recorder = NotificationRecorder(filter, on: center, at: CallSite(fileID, filePath, line))
  try await body()
  _ = recorder.finish(expecting: 0)
}

/// Fails the test if a key is posted while `body` runs, even with a payload that it cannot read.
public func expectNoNotification<Payload>(
  _ key: NotificationKey<Payload>, on center: any NotificationObserver,
  from sender: AnyObject? = nil,
  where test: (@Sendable (Payload) -> Bool)? = nil,
  fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
  _ body: () throws -> Void
) rethrows {
  let filter = NotificationFilter(anyPostOf: key, from: sender, where: test)
  let recorder = NotificationRecorder(filter, on: center, at: CallSite(fileID, filePath, line))
  try body()
  _ = recorder.finish(expecting: 0)
}

/// Fails the test if a key is posted before an asynchronous `body` returns.
public func expectNoNotification<Payload>(
  _ key: NotificationKey<Payload>, on center: any NotificationObserver,
  from sender: AnyObject? = nil,
  where test: (@Sendable (Payload) -> Bool)? = nil,
  isolation: isolated (any Actor)? = #isolation,
  fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
  _ body: () async throws -> Void
) async rethrows {
  let filter = NotificationFilter(anyPostOf: key, from: sender, where: test)
  let recorder = NotificationRecorder(filter, on: center, at: CallSite(fileID, filePath, line))
  try await body()
  _ = recorder.finish(expecting: 0)
}
