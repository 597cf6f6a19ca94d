import Foundation

/// The threads that sleep in a wait which only this package ends, and so will not wake by themselves.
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
