import Foundation
import NotificationSeams
import UnderstudyCore

/// Fails the test unless `names` are posted in that order while `body` runs, and returns them.
///
/// Each post of one of these names must be in the list. Other names are ignored.
@discardableResult
public func expectNotifications(
  inOrder names: [Notification.Name], on center: any NotificationObserver,
  from sender: AnyObject? = nil,
  fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
  _ body: () throws -> Void
) rethrows -> [Notification] {
  let filter = NotificationFilter(names, from: sender, where: nil)
  let recorder = NotificationRecorder(filter, on: center, at: CallSite(fileID, filePath, line))
  try body()
  return recorder.finishInOrder()
}

/// Fails the test unless `names` are posted in that order before an asynchronous `body` returns.
@discardableResult
public func expectNotifications(
  inOrder names: [Notification.Name], on center: any NotificationObserver,
  from sender: AnyObject? = nil,
  isolation: isolated (any Actor)? = #isolation,
  fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
  _ body: () async throws -> Void
) async rethrows -> [Notification] {
  let filter = NotificationFilter(names, from: sender, where: nil)
  let recorder = NotificationRecorder(filter, on: center, at: CallSite(fileID, filePath, line))
  try await body()
  return recorder.finishInOrder()
}
