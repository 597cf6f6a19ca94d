import Foundation

/// Carries values from any thread to a handler on the main actor, until it is closed.
///
/// `lock` guards `isOpen`, the only mutable state.
@usableFromInline
final class MainActorRelay<Value>: @unchecked Sendable {
  /// Hands a value to the main thread, as `NotificationCenter` does for `queue: .main`.
  ///
  /// The relay does not touch the value again. What it refers to is the poster's to keep safe.
  private struct Parcel: @unchecked Sendable {
    let value: Value
  }

  private let handler: @MainActor (Value) -> Void
  private let lock = NSLock()
  private var isOpen = true

  @usableFromInline
  init(_ handler: @escaping @MainActor (Value) -> Void) {
    self.handler = handler
  }

  @usableFromInline
  func send(_ value: Value) {
    let parcel = Parcel(value: value)
    if MainQueue.isCurrent {
      MainActor.assumeIsolated { deliver(parcel) }
    } else {
      DispatchQueue.main.async { self.deliver(parcel) }
    }
  }

  /// A token that ends `observation` and also drops the values that are still on their way.
  @usableFromInline
  func token(ending observation: NotificationToken) -> NotificationToken {
    NotificationToken {
      self.lock.withLock { self.isOpen = false }
      observation.cancel()
    }
  }

  @MainActor private func deliver(_ parcel: Parcel) {
    if lock.withLock({ isOpen }) { handler(parcel.value) }
  }
}

private enum MainQueue {
  /// On Linux any thread may serve the main queue, so the thread alone does not tell.
  static var isCurrent: Bool {
    #if canImport(Darwin)
      Thread.isMainThread
    #else
      Thread.isMainThread || DispatchQueue.getSpecific(key: mark.key) != nil
    #endif
  }

  /// The key is only an identity, so there is nothing to guard.
  private struct Mark: @unchecked Sendable {
    let key = DispatchSpecificKey<Void>()

    init() { DispatchQueue.main.setSpecific(key: key, value: ()) }
  }

  private static let mark = Mark()
}
