import Foundation
import NotificationSeams
import UnderstudyCore

/// One observer of a mock center.
final class ObserverEntry: Sendable {
  let name: Notification.Name?
  let site: CallSite
  /// Whether a recorder or an expectation added it. Those are not the app's observers.
  let isSpy: Bool
  let sender: SenderFilter
  let handler: @Sendable (Notification) -> Void

  init(
    of name: Notification.Name?, from sender: AnyObject?, at site: CallSite, isSpy: Bool,
    handler: @escaping @Sendable (Notification) -> Void
  ) {
    self.name = name
    self.site = site
    self.isSpy = isSpy
    self.sender = SenderFilter(sender)
    self.handler = handler
  }
}
