/// A `ConnectivityMonitor` that follows a network's `goOffline()`, `goOnline()` and conditions.
public final class MockConnectivityMonitor: ConnectivityMonitor {
  private typealias Stream = AsyncStream<NetworkConnectivity>

  private struct State {
    var connectivity = NetworkConnectivity(isOnline: true)
    var streams: [(number: Int, continuation: Stream.Continuation)] = []
    var count = 0
  }

  private let state = Sequenced(State())

  init() {}

  /// The present state.
  public var connectivity: NetworkConnectivity { state.read { $0.connectivity } }

  /// The present state, and then each change, until the task that iterates is cancelled.
  public func updates() -> AsyncStream<NetworkConnectivity> {
    let (stream, continuation) = Stream.makeStream()
    let number = state.change { state, effects in
      state.count += 1
      state.streams.append((state.count, continuation))
      effects.append { [present = state.connectivity] in continuation.yield(present) }
      return state.count
    }
    // It holds the state, so that the stream stays open after the network is gone, as a real one does.
    continuation.onTermination = { [state] _ in
      state.change { state, _ in state.streams.removeAll { $0.number == number } }
    }
    return stream
  }

  /// Reads the network's state inside the lock, so that of two racing changes the later one stays.
  func update(to read: () -> NetworkConnectivity) {
    state.change { state, effects in
      let connectivity = read()
      guard connectivity != state.connectivity else { return }
      state.connectivity = connectivity
      effects.append { [streams = state.streams] in
        for stream in streams { stream.continuation.yield(connectivity) }
      }
    }
  }
}
