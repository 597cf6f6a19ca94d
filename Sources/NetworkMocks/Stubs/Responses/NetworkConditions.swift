/// How slow a network is: the wait before a response, and the rate at which bodies travel.
///
/// The rate does not apply to a live stream, whose pieces arrive when the test sends them.
public struct NetworkConditions: Hashable, Sendable {
  /// The wait that is added to a stub's delay. `Timeline.explore` draws it from this range, and
  /// elsewhere it is the lower bound.
  public var latency: ClosedRange<Duration>
  /// The rate of each request's body and each response's. `nil` is no limit.
  public var bytesPerSecond: Int?

  /// Makes conditions with a fixed latency.
  public init(latency: Duration = .zero, bytesPerSecond: Int? = nil) {
    self.init(latency: latency...latency, bytesPerSecond: bytesPerSecond)
  }

  /// Makes conditions whose latency varies under exploration.
  public init(latency: ClosedRange<Duration>, bytesPerSecond: Int? = nil) {
    self.latency = latency
    self.bytesPerSecond = bytesPerSecond
  }

  /// No latency and no limit, which is how a network starts.
  public static let instant: NetworkConditions = NetworkConditions()
  /// 10 ms and 5 MB a second.
  public static let wifi: NetworkConditions = preset(milliseconds: 10, 5_000_000)
  /// 50 ms and 1.5 MB a second.
  public static let lte: NetworkConditions = preset(milliseconds: 50, 1_500_000)
  /// 200 ms and 100 kB a second.
  public static let threeG: NetworkConditions = preset(milliseconds: 200, 100_000)
  /// 800 ms and 30 kB a second.
  public static let edge: NetworkConditions = preset(milliseconds: 800, 30_000)

  private static func preset(milliseconds: Int, _ bytesPerSecond: Int) -> NetworkConditions {
    NetworkConditions(latency: .milliseconds(milliseconds), bytesPerSecond: bytesPerSecond)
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
