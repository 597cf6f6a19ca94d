import Foundation

// On Apple's systems Dispatch and Foundation declare these. From Apple's documentation.
//
// The real ones are out of a simulation's reach. So these use nothing that it replaces: their clock
// stands still, and they run each action at once.

/// What the three conformances share.
public protocol ImmediateSystemScheduler: Scheduler {}

extension ImmediateSystemScheduler {
  public var minimumTolerance: SchedulerTimeType.Stride { .seconds(0) }

  public func schedule(options: SchedulerOptions?, _ action: @escaping () -> Void) { action() }

  public func schedule(
    after date: SchedulerTimeType, tolerance: SchedulerTimeType.Stride, options: SchedulerOptions?,
    _ action: @escaping () -> Void
  ) { action() }

  public func schedule(
    after date: SchedulerTimeType, interval: SchedulerTimeType.Stride,
    tolerance: SchedulerTimeType.Stride, options: SchedulerOptions?, _ action: @escaping () -> Void
  ) -> any Cancellable {
    action()
    return AnyCancellable {}
  }
}

extension DispatchQueue: ImmediateSystemScheduler {
  public var now: SchedulerTimeType { .init(DispatchTime(uptimeNanoseconds: 1)) }
}

extension RunLoop: ImmediateSystemScheduler {
  public typealias SchedulerTimeType = DateSchedulerTime<RunLoop>
  public struct SchedulerOptions {}

  public var now: SchedulerTimeType { .init(.distantPast) }
}

extension OperationQueue: ImmediateSystemScheduler {
  public typealias SchedulerTimeType = DateSchedulerTime<OperationQueue>
  public struct SchedulerOptions {}

  public var now: SchedulerTimeType { .init(.distantPast) }
}

/// A run loop and an operation queue each have a type like this.
public struct DateSchedulerTime<Owner>: Strideable {
  public var date: Date

  public init(_ date: Date) { self.date = date }

  public func distance(to other: Self) -> Stride { Stride(other.date.timeIntervalSince(date)) }
  public func advanced(by n: Stride) -> Self { Self(date + n.timeInterval) }

  public struct Stride: SchedulerTimeIntervalConvertible, Comparable, SignedNumeric {
    public let timeInterval: TimeInterval
    public var magnitude: TimeInterval { timeInterval }

    public init(_ timeInterval: TimeInterval) { self.timeInterval = timeInterval }
    public init(integerLiteral value: Int) { self = .seconds(value) }
    public init?(exactly source: some BinaryInteger) { self.init(Double(source)) }

    public static func seconds(_ s: Int) -> Self { Self(Double(s)) }
    public static func milliseconds(_ ms: Int) -> Self { Self(Double(ms) / 1e3) }
    public static func nanoseconds(_ ns: Int) -> Self { Self(Double(ns) / 1e9) }

    public static func < (a: Self, b: Self) -> Bool { a.timeInterval < b.timeInterval }
    public static func + (a: Self, b: Self) -> Self { Self(a.timeInterval + b.timeInterval) }
    public static func - (a: Self, b: Self) -> Self { Self(a.timeInterval - b.timeInterval) }
    public static func * (a: Self, b: Self) -> Self { Self(a.timeInterval * b.timeInterval) }
    public static func *= (a: inout Self, b: Self) { a = a * b }
  }
}

extension Timer {
  /// It is only compiled against.
  public final class TimerPublisher {
    public init(
      interval: TimeInterval, tolerance: TimeInterval? = nil, runLoop: RunLoop, mode: RunLoop.Mode,
      options: RunLoop.SchedulerOptions? = nil
    ) {}
  }
}
