#if canImport(FoundationNetworking)
  import Foundation

  /// Lets the requests that were just resumed reach the mock before virtual time moves.
  ///
  /// Without it, `task.resume()` followed by a synchronous `advance(by:)` would be a race.
  final class SessionQueueFence: TimelineParticipant {
    /// A task that is never resumed.
    private static let idleTask = RealWork.run {
      URLSession(configuration: .ephemeral).dataTask(with: URL(fileURLWithPath: "/"))
    }

    /// Swift's Dispatch has no name for this function.
    private static let queueLabel = dlsym(nil, "dispatch_queue_get_label").map {
      unsafeBitCast($0, to: (@convention(c) (UnsafeRawPointer?) -> UnsafePointer<CChar>).self)
    }

    /// Whether this is one of the queues that sessions and their tasks work on.
    static var isOnSessionsQueue: Bool {
      let label = queueLabel.map { String(cString: $0(nil)) } ?? ""
      return label.hasPrefix("org.swift.URLSession") || label.hasPrefix("URLSession<")
    }

    func reconcile() { Self.pass() }

    /// Returns false if the caller is on the sessions' queue, and so must not wait.
    @discardableResult
    static func pass() -> Bool {
      // Another URLProtocol's code runs on that queue, which cannot wait for itself.
      guard PrivateDetails.missing.isEmpty, !isOnSessionsQueue else { return false }
      // The getter waits its turn on the one serial queue that all sessions share.
      _ = idleTask.priority
      #if compiler(>=6.4)
        // There a cancellation is two hops away from its protocol.
        _ = idleTask.priority
      #endif
      return true
    }
  }
#endif
