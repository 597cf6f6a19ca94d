import Foundation

/// The package's own threads that are in a timed wait whose end starts none of the app's work.
///
/// On Linux the idle detector counts any other timed wait as work that is still to come.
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
