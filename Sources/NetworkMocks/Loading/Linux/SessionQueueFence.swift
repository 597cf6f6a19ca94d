#if canImport(FoundationNetworking)
  import Foundation

  /// Lets the requests that were just resumed reach the mock before virtual time moves.
  ///
  /// Without it, `task.resume()` followed by a synchronous `advance(by:)` would be a race.
  final class SessionQueueFence: TimelineParticipant {
    /// A task that is never resumed.
    private static let idleTask = URLSession(configuration: .ephemeral)
      .dataTask(with: URL(fileURLWithPath: "/"))

    func reconcile() {
      // The getter waits its turn on the one serial queue that all sessions share.
      _ = Self.idleTask.priority
    }
  }
#endif
