/// How slow a network is: the wait before a response, and the rate at which bodies travel.
///
/// The rate does not apply to a live stream, whose pieces arrive when the test sends them.
public struct NetworkConditions: Hashable, Sendable {
  /// The wait that is added to a stub's delay. `Timeline.explore` draws it from this range, and
  /// elsewhere it is the lower bound.
  public var latency: ClosedRange<Duration>
  /// The rate of each request's body and each response's. `nil` is no limit.
  public var bytesPerSecond: Int?
  /// Whether the network is cellular. Only the network's `connectivityMonitor` reads it.
  public var isExpensive: Bool
  /// Whether Low Data Mode is on. Only the network's `connectivityMonitor` reads it.
  public var isConstrained: Bool

  /// Makes conditions with a fixed latency.
  public init(
    latency: Duration = .zero, bytesPerSecond: Int? = nil, isExpensive: Bool = false,
    isConstrained: Bool = false
  ) {
    self.init(
      latency: latency...latency, bytesPerSecond: bytesPerSecond, isExpensive: isExpensive,
      isConstrained: isConstrained)
  }

  /// Makes conditions whose latency varies under exploration.
  public init(
    latency: ClosedRange<Duration>, bytesPerSecond: Int? = nil, isExpensive: Bool = false,
    isConstrained: Bool = false
  ) {
    self.latency = latency
    self.bytesPerSecond = bytesPerSecond
    self.isExpensive = isExpensive
    self.isConstrained = isConstrained
  }

  /// No latency and no limit, which is how a network starts.
  public static let instant: NetworkConditions = NetworkConditions()
  /// 10 ms and 5 MB a second.
  public static let wifi: NetworkConditions = NetworkConditions(
    latency: .milliseconds(10), bytesPerSecond: 5_000_000)
  /// 50 ms and 1.5 MB a second, and expensive.
  public static let lte: NetworkConditions = cellular(milliseconds: 50, 1_500_000)
  /// 200 ms and 100 kB a second, and expensive.
  public static let threeG: NetworkConditions = cellular(milliseconds: 200, 100_000)
  /// 800 ms and 30 kB a second, and expensive.
  public static let edge: NetworkConditions = cellular(milliseconds: 800, 30_000)

  private static func cellular(milliseconds: Int, _ bytesPerSecond: Int) -> NetworkConditions {
    NetworkConditions(
      latency: .milliseconds(milliseconds), bytesPerSecond: bytesPerSecond, isExpensive: true)
  }

  /// Fails the test and returns false if the conditions are not valid.
  func isAccepted(by context: MockContext, at site: CallSite) -> Bool {
    if let bytesPerSecond, bytesPerSecond < 1 {
      context.fail(
        "The bandwidth is \(bytesPerSecond) bytes a second. Pass 1 or more, or nil for no limit.",
        at: site)
      return false
    }
    return context.accepts(latency, as: "latency", at: site)
  }
}
