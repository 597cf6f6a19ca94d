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
    guard server.context.ordersRaces else { return nil }
    let task = WeakTask.current
    guard task != nil || MainThread.isCurrent else { return nil }
    return server.state.withLock { state in
      if let known = state.senders[task?.address], task?.isSame(known.task) ?? true { return known }
      state.senders[task?.address] = Sender(task)
      return state.senders[task?.address]
    }
  }

  /// Returns the key of this sender's first request at this time, and how many came before this one.
  func countRequest(at time: Duration, key: String) -> (firstKey: String, place: Int) {
    burst.withLock { burst in
      guard let known = burst, known.time == time else {
        burst = Burst(time: time, firstKey: key)
        return (key, 0)
      }
      burst?.count += 1
      return (known.firstKey, known.count + 1)
    }
  }
}
