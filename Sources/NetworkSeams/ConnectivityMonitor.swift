/// Whether a device can reach a network, and at what cost: what an app reads of an `NWPath`.
public struct NetworkConnectivity: Hashable, Sendable {
  /// Whether a connection can be attempted. It does not say that any host will answer.
  public var isOnline: Bool
  /// Whether the network is cellular or a personal hotspot.
  public var isExpensive: Bool
  /// Whether Low Data Mode is on.
  public var isConstrained: Bool

  /// Describes a network.
  public init(isOnline: Bool, isExpensive: Bool = false, isConstrained: Bool = false) {
    self.isOnline = isOnline
    self.isExpensive = isExpensive
    self.isConstrained = isConstrained
  }
}

/// Stands for `NWPathMonitor`, so that a test can take the app offline.
///
/// The app uses `SystemConnectivityMonitor`, and the test its network's `connectivityMonitor`.
public protocol ConnectivityMonitor: Sendable {
  /// The present state.
  var connectivity: NetworkConnectivity { get }

  /// The present state, and then each change, until the task that iterates is cancelled.
  ///
  /// Each call returns a stream of its own.
  func updates() -> AsyncStream<NetworkConnectivity>
}
