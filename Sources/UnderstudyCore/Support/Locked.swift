import Foundation

/// A value that can be reached only while its lock is held.
///
/// Sendable because `mutex` guards `stored`. The lock is not recursive: never call user code in it.
package final class Locked<Value>: @unchecked Sendable {
  private let mutex: UnsafeMutablePointer<pthread_mutex_t>
  private var stored: Value

  package init(_ value: Value) {
    stored = value
    mutex = .allocate(capacity: 1)
    mutex.initialize(to: pthread_mutex_t())
    var attributes = pthread_mutexattr_t()
    pthread_mutexattr_init(&attributes)
    // By this setting a simulation knows the lock as one of ours, and never switches at it or inside it.
    #if os(Linux)
      pthread_mutexattr_settype(&attributes, Int32(PTHREAD_MUTEX_ADAPTIVE_NP))
    #else
      pthread_mutexattr_setprioceiling(&attributes, 77)
    #endif
    pthread_mutex_init(mutex, &attributes)
  }

  deinit {
    pthread_mutex_destroy(mutex)
    mutex.deallocate()
  }

  @discardableResult
  package func withLock<Result>(_ body: (inout Value) throws -> Result) rethrows -> Result {
    pthread_mutex_lock(mutex)
    defer { pthread_mutex_unlock(mutex) }
    return try body(&stored)
  }

  /// A copy of the value as it is now.
  package var value: Value { withLock { $0 } }

  /// Stores `value` and returns the old one, so that it is released outside the lock.
  @discardableResult
  package func replace(with value: Value) -> Value {
    withLock { stored in
      defer { stored = value }
      return stored
    }
  }

  /// Does the same for one part of the value.
  @discardableResult
  package func replace<Part>(_ path: WritableKeyPath<Value, Part>, with part: Part) -> Part {
    withLock { stored in
      defer { stored[keyPath: path] = part }
      return stored[keyPath: path]
    }
  }
}

extension Locked<Void> {
  /// For a lock that guards an object's own variables.
  @discardableResult
  package func run<Result>(_ body: () throws -> Result) rethrows -> Result {
    pthread_mutex_lock(mutex)
    defer { pthread_mutex_unlock(mutex) }
    return try body()
  }
}
