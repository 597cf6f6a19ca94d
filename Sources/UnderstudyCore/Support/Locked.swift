import Foundation

/// A value that can be reached only while its lock is held.
///
/// Sendable because `mutex` guards `stored`. The lock is not recursive: never call user code in it.
package final class Locked<Value>: @unchecked Sendable {
  private let memory: UnsafeMutableRawPointer
  private let mutex: UnsafeMutablePointer<pthread_mutex_t>
  private var stored: Value

  package init(_ value: Value) {
    stored = value
    // A simulation must never switch at or inside this package's own locks. It knows them by the word
    // before the mutex, which holds the complement of the mutex's address.
    memory = .allocate(byteCount: 8 + MemoryLayout<pthread_mutex_t>.size, alignment: 16)
    mutex = (memory + 8).bindMemory(to: pthread_mutex_t.self, capacity: 1)
    memory.bindMemory(to: UInt.self, capacity: 1).pointee = ~UInt(bitPattern: memory + 8)
    pthread_mutex_init(mutex, nil)
  }

  deinit {
    pthread_mutex_destroy(mutex)
    eraseMark(in: memory)
    memory.deallocate()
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

  // For the few paths that every step takes, where a closure costs a debug build more than the work.

  package func lock() { pthread_mutex_lock(mutex) }

  package func unlock() { pthread_mutex_unlock(mutex) }
}

/// It is a call of its own, because the optimizer drops a store to memory that is about to be freed.
@inline(never) @_optimize(none)
private func eraseMark(in memory: UnsafeMutableRawPointer) {
  memory.assumingMemoryBound(to: UInt.self).pointee = 0
}
