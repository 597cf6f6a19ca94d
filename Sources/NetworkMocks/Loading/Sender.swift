/// A task, or the main thread, that sends requests. Its own requests do not race each other.
final class Sender: Sendable {
  private struct Latest {
    weak var exchange: Exchange?
    var key = ""
    var count = 0
  }

  private let task: WeakTask?
  private let latest = Locked(Latest())

  private init(_ task: WeakTask?) { self.task = task }

  /// The caller, if it is known and the order matters. Call this inside `resume()`.
  static func current(for server: Server) -> Sender? {
    guard server.context.timeline != nil else { return nil }
    let task = WeakTask.current
    guard task != nil || MainThread.isCurrent else { return nil }
    return server.state.withLock { state in
      if let known = state.senders[task?.address], task?.isSame(known.task) ?? true { return known }
      state.senders[task?.address] = Sender(task)
      return state.senders[task?.address]
    }
  }

  /// A key that puts an exchange behind those of this sender that are still under way.
  func key(for exchange: Exchange, otherwise own: String) -> String {
    latest.withLock { latest in
      let follows = latest.exchange?.isOver == false
      latest = Latest(
        exchange: exchange, key: follows ? latest.key : own, count: follows ? latest.count + 1 : 0)
      return follows ? "\(latest.key)\0\(latest.count)\0\(own)" : own
    }
  }
}
