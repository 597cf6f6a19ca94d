import Foundation
import UnderstudyCore

/// The observers that were added straight to a real center, and have not been removed.
///
/// It holds them weakly, as Apple's center does. So one that was released no longer counts.
final class DirectObservers: Sendable {
  private struct Entry {
    let id: Int
    let name: Notification.Name?
    let sender: ObjectIdentifier?
    weak var observer: AnyObject?
  }

  /// Set while a recorder or the mock itself adds an observer. Those are not the app's.
  @TaskLocal static var isSpying = false

  private let state = Locked((entries: [ObjectIdentifier: [Entry]](), nextID: 0))

  /// Counts up, so it tells which observers came after some moment.
  var nextID: Int { state.withLock { $0.nextID } }

  /// The name that each observes, in the order in which they were added. Nil is every name.
  func names(since first: Int) -> [Notification.Name?] {
    state.value.entries.values.joined().filter { $0.id >= first && $0.observer != nil }
      .sorted { $0.id < $1.id }.map(\.name)
  }

  func add(_ observer: AnyObject, of name: Notification.Name?, from sender: Any? = nil) {
    guard !Self.isSpying else { return }
    let (key, sender) = (ObjectIdentifier(observer), Self.identity(of: sender))
    state.withLock { state in
      // An earlier observer may have had the same address.
      state.entries[key]?.removeAll { $0.observer == nil }
      state.entries[key, default: []].append(
        Entry(id: state.nextID, name: name, sender: sender, observer: observer))
      state.nextID += 1
    }
  }

  /// Follows `removeObserver(_:name:object:)`, where nil stands for any name or sender.
  func remove(_ observer: Any, of name: Notification.Name?, from sender: Any?) {
    let (key, sender) = (ObjectIdentifier(observer as AnyObject), Self.identity(of: sender))
    state.withLock { state in
      state.entries[key]?.removeAll {
        (name == nil || $0.name == name) && (sender == nil || $0.sender == sender)
      }
    }
  }

  private static func identity(of sender: Any?) -> ObjectIdentifier? {
    sender.map { ObjectIdentifier($0 as AnyObject) }
  }
}
