import Foundation

/// Matches one sender by identity without keeping it alive, or else every sender.
///
/// Sendable because the sender is only ever compared, never used.
package struct SenderFilter: @unchecked Sendable {
  private weak var sender: AnyObject?
  private let matchesAll: Bool

  package init(_ sender: AnyObject?) {
    self.sender = sender
    matchesAll = sender == nil
  }

  package func matches(_ notification: Notification) -> Bool {
    guard !matchesAll else { return true }
    guard let sender, let object = notification.object else { return false }
    return object as AnyObject === sender
  }
}
