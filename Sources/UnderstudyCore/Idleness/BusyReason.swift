/// Why the process has not come to rest.
enum Unrest: Sendable, Equatable {
  case running
  case mainQueueBlocked
  case poolBlocked
  case realWork(String)

  var description: String {
    switch self {
    case .running: "threads of this process were still running"
    case .mainQueueBlocked: "the main thread was still blocked"
    case .poolBlocked: "every thread of a shared pool was still blocked"
    case .realWork(let reason): "it was still waiting for \(reason)"
    }
  }

  var fix: String {
    let advice =
      switch self {
      case .running:
        "Look for a loop that never waits, here or in a test that runs at the same time."
      case .mainQueueBlocked:
        "Look for a semaphore, lock or sleep on the main thread, here or in a test that runs at "
          + "the same time."
      case .poolBlocked:
        "Look for a semaphore, lock or sleep in tasks or on global queues, here or in a test that "
          + "runs at the same time."
      case .realWork: "Check that it can finish."
      }
    return advice + "\nIf it only needs longer, raise timeline.limits.busy."
  }
}
