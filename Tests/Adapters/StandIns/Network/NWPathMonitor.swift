import Foundation

// The part of Network that the adapter uses, as Apple documents it.

public struct NWPath: Equatable, Sendable {
  public enum Status: Hashable, Sendable { case satisfied, unsatisfied, requiresConnection }

  public let status: Status
  public let isExpensive: Bool
  public let isConstrained: Bool

  /// Only the stand-in has this.
  public init(_ status: Status, isExpensive: Bool = false, isConstrained: Bool = false) {
    (self.status, self.isExpensive, self.isConstrained) = (status, isExpensive, isConstrained)
  }
}

/// Sendable because `lock` guards every variable.
public final class NWPathMonitor: @unchecked Sendable {
  private static let lock = NSLock()
  // `lock` guards these too.
  nonisolated(unsafe) private static var systemPath = NWPath(.satisfied)
  nonisolated(unsafe) private static var running: [(NWPathMonitor, DispatchQueue)] = []

  private var path = NWPath(.unsatisfied)
  private var handler: (@Sendable (NWPath) -> Void)?

  public init() {}

  /// It is unsatisfied until the first update.
  public var currentPath: NWPath { Self.lock.withLock { path } }

  public var pathUpdateHandler: (@Sendable (_ newPath: NWPath) -> Void)? {
    get { Self.lock.withLock { handler } }
    set { Self.lock.withLock { handler = newValue } }
  }

  public func start(queue: DispatchQueue) {
    Self.lock.withLock {
      Self.running.append((self, queue))
      report(Self.systemPath, on: queue)
    }
  }

  public func cancel() { Self.lock.withLock { Self.running.removeAll { $0.0 === self } } }

  private func report(_ new: NWPath, on queue: DispatchQueue) {
    queue.async { [self] in
      Self.lock.withLock { path = new }
      pathUpdateHandler?(new)
    }
  }

  // Only the stand-in has these.

  public static var runningCount: Int { lock.withLock { running.count } }

  public static func change(to path: NWPath) {
    lock.withLock {
      systemPath = path
      for (monitor, queue) in running { monitor.report(path, on: queue) }
    }
  }
}
