import Foundation
import NotificationSeams
import UnderstudyCore

extension NotificationObserver {
  /// Observes every notification on the test's behalf, without counting as the app's observer.
  func spy(at site: CallSite, _ handler: @escaping @Sendable (Notification) -> Void)
    -> NotificationToken
  {
    switch self {
    case let mock as MockNotificationCenter:
      mock.add(ObserverEntry(of: nil, from: nil, at: site, isSpy: true, handler: handler))
    case let center as NotificationCenter:
      center.observeAll(handler)
    default:
      addObservation(
        of: nil, from: nil, fileID: site.fileID, filePath: site.filePath, line: site.line,
        handler: handler)
    }
  }
}
