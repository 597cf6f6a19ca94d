/// Why the process is not idle.
package enum BusyReason: Sendable, Equatable {
  case running
  case mainQueueBlocked
  case poolBlocked
  case outOfFiles
  case realWork(String)

  /// Whether queued work cannot run because the threads that it needs are blocked.
  var isStall: Bool { self == .mainQueueBlocked || self == .poolBlocked }

  package var description: String {
    switch self {
    case .running: "threads of this process were still running"
    case .mainQueueBlocked: "the main thread was still blocked"
    case .poolBlocked: "every thread of a shared pool was still blocked"
    case .outOfFiles: "the limit on open files still kept the threads' states from being read"
    case .realWork(let reason): "it was still waiting for \(reason)"
    }
  }

  package var fix: String {
    let place = "here or in a test that runs at the same time."
    let advice =
      switch self {
      case .running: "Look for a loop that never waits, \(place)"
      case .mainQueueBlocked: "Look for a semaphore, lock or sleep on the main thread, \(place)"
      case .poolBlocked:
        "Look for a semaphore, lock or sleep in tasks or on global queues, \(place)"
      case .outOfFiles: "Raise the limit with ulimit -n, or look for files that are never closed."
      case .realWork: "Check that it can finish."
      }
    return advice + "\nIf it only needs longer, raise timeline.limits.busy."
  }
}
