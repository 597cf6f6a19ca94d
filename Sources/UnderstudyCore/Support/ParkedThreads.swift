import Foundation

/// This package's own threads, while they sleep with a timeout that starts none of the app's work.
package enum ParkedThreads {
  static let ids = Locked<Set<UInt64>>([])

  package static func include<Result>(callerDuring wait: () -> Result) -> Result {
    #if os(Linux)
      // The kernel spells a thread's CPU clock from its ID.
      var clock = clockid_t()
      pthread_getcpuclockid(pthread_self(), &clock)
      let id = UInt64(truncatingIfNeeded: ~(clock >> 3))
      ids.withLock { _ = $0.insert(id) }
      defer { ids.withLock { _ = $0.remove(id) } }
    #endif
    return wait()
  }
}
