import Foundation
import NotificationMocks
import Testing

let cartChanged = Notification.Name("cart.changed")
let syncStarted = Notification.Name("sync.started")
let itemCount = NotificationKey<Int>("cart.changed")

final class Cart: Sendable {}

/// The mock and the real center, for behaviour that they must share.
enum CenterKind: CaseIterable {
  case real, mock

  func make() -> any NotificationPoster & NotificationObserver {
    self == .real ? NotificationCenter() : MockNotificationCenter()
  }
}
