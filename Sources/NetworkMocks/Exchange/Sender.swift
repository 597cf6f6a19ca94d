/// A task, or the main thread, that sends requests. Its own requests do not race each other.
final class Sender: Sendable {
  /// The requests that it has sent at one virtual time.
  private struct Burst {
    let time: Duration
    let firstKey: String
    var count = 0
  }

  let task: WeakTask?
  private let burst = Locked<Burst?>(nil)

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

  /// A key that puts a request behind those that this sender has already sent at this time.
  func key(at time: Duration, otherwise own: String) -> String {
    burst.withLock { burst in
      guard let known = burst, known.time == time else {
        burst = Burst(time: time, firstKey: own)
        return own
      }
      burst?.count += 1
      return "\(known.firstKey)\0\(known.count)\0\(own)"
    }
  }
}
