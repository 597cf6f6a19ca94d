import Foundation

/// This package's own threads that are in a timed wait, and will run none of the app's work when it
/// ends.
///
/// On Linux a simulation does not report a deadlock at once while any other thread is in a timed
/// wait.
package enum ParkedThreads {
  /// The kernel's IDs of those threads.
  static let ids = Locked<Set<UInt64>>([])

  package static func include<Result>(callerDuring wait: () -> Result) -> Result {
    #if os(Linux)
      guard let id = currentThreadID.map({ UInt64($0()) }) else { return wait() }
      ids.withLock { _ = $0.insert(id) }
      defer { ids.withLock { _ = $0.remove(id) } }
    #endif
    return wait()
  }

  #if os(Linux)
    /// The C library's `gettid`, which Swift's Glibc module does not declare.
    private static let currentThreadID = dlsym(nil, "gettid").map {
      unsafeBitCast($0, to: (@convention(c) () -> pid_t).self)
    }
  #endif
}
