import Foundation
import NotificationSeams

// In the open-source Foundation since 6.3, a block that observes every name traps when a
// typed `NotificationCenter.AsyncMessage` is posted. Only the layer below can skip such messages.
#if !canImport(Darwin) && compiler(>=6.3)
  @_spi(SwiftCorelibsFoundation) import FoundationEssentials
#endif

extension NotificationCenter {
  /// Observes the notifications of every name and sender, without counting as the app's observer.
  func observeAll(_ handler: @escaping @Sendable (Notification) -> Void) -> NotificationToken {
    DirectObservers.$isSpying.bind(true) { addWildcard(handler) }
  }

  private func addWildcard(_ handler: @escaping @Sendable (Notification) -> Void)
    -> NotificationToken
  {
    #if !canImport(Darwin) && compiler(>=6.3)
      let token = _addObserver(nil, object: nil) { (message: Any) in
        if let notification = message as? Notification { handler(notification) }
      }
      return NotificationToken { self._removeObserver(token) }
    #else
      return addObservation(
        of: nil, from: nil, fileID: #fileID, filePath: #filePath, line: #line, handler: handler)
    #endif
  }
}
