/// Lets the requests that were just resumed be matched before virtual time moves.
///
/// Without it, `task.resume()` followed by a synchronous `advance(by:)` would be a race.
final class RequestFence: TimelineParticipant {
  private struct Entry {
    weak var server: Server?
  }

  private let entries = Locked<[Entry]>([])

  func add(_ server: Server) { entries.withLock { $0.append(Entry(server: server)) } }

  func reconcile() { Server.takeInRequests(of: entries.value.compactMap { $0.server }) }
}
