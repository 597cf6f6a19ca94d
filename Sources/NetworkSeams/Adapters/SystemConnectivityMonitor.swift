#if canImport(Network)
  import Foundation
  import Network

  /// The `ConnectivityMonitor` for the app, over `NWPathMonitor`.
  public final class SystemConnectivityMonitor: ConnectivityMonitor {
    private let queue = DispatchQueue(label: "Understudy.ConnectivityMonitor")
    private let present: Watcher

    /// Starts to watch all of the device's interfaces.
    public init() { present = Watcher(on: queue) { _ in } }

    deinit { present.cancel() }

    /// The present state. Just after `init`, this waits for the system's first report.
    public var connectivity: NetworkConnectivity { present.latest }

    /// The present state, and then each change, until the task that iterates is cancelled.
    public func updates() -> AsyncStream<NetworkConnectivity> {
      AsyncStream { continuation in
        let watcher = Watcher(on: queue) { continuation.yield($0) }
        continuation.onTermination = { _ in watcher.cancel() }
      }
    }

    /// One `NWPathMonitor`, without its reports of paths that differ only in their interfaces.
    ///
    /// Sendable because `condition` guards `reported`, and the monitor is thread-safe.
    private final class Watcher: @unchecked Sendable {
      private let monitor = NWPathMonitor()
      private let condition = NSCondition()
      private var reported: NetworkConnectivity?

      init(on queue: DispatchQueue, onChange: @escaping @Sendable (NetworkConnectivity) -> Void) {
        monitor.pathUpdateHandler = { [weak self] path in
          let connectivity = NetworkConnectivity(path)
          if self?.note(connectivity) == true { onChange(connectivity) }
        }
        monitor.start(queue: queue)
      }

      /// Until its first report, a monitor's `currentPath` is unsatisfied whatever the network is.
      var latest: NetworkConnectivity {
        condition.lock()
        defer { condition.unlock() }
        let deadline = Date(timeIntervalSinceNow: 1)
        while reported == nil, condition.wait(until: deadline) {}
        return reported ?? NetworkConnectivity(monitor.currentPath)
      }

      func cancel() { monitor.cancel() }

      /// Returns whether it is a change.
      private func note(_ connectivity: NetworkConnectivity) -> Bool {
        condition.lock()
        defer {
          reported = connectivity
          condition.broadcast()
          condition.unlock()
        }
        return connectivity != reported
      }
    }
  }

  extension NetworkConnectivity {
    /// A path that requires a connection, such as a VPN on demand, comes up when one is attempted.
    fileprivate init(_ path: NWPath) {
      self.init(
        isOnline: path.status != .unsatisfied, isExpensive: path.isExpensive,
        isConstrained: path.isConstrained)
    }
  }
#endif
