import Dispatch

// On Apple's systems Dispatch declares these for Combine. From Apple's documentation.
extension DispatchQueue {
  public struct SchedulerOptions {
    public var flags: DispatchWorkItemFlags
    public var group: DispatchGroup?
  }

  public struct SchedulerTimeType: Strideable {
    public var dispatchTime: DispatchTime

    public init(_ time: DispatchTime) { dispatchTime = time }

    public func distance(to other: Self) -> Stride {
      .nanoseconds(Int(other.dispatchTime.uptimeNanoseconds) - Int(dispatchTime.uptimeNanoseconds))
    }

    public func advanced(by n: Stride) -> Self { Self(dispatchTime + .nanoseconds(n.magnitude)) }

    public struct Stride: SchedulerTimeIntervalConvertible, Comparable, SignedNumeric {
      /// The signed number of nanoseconds.
      public var magnitude: Int
      public var timeInterval: DispatchTimeInterval { .nanoseconds(magnitude) }

      private init(nanoseconds: Int) { magnitude = nanoseconds }
      public init(integerLiteral value: Int) { self = .seconds(value) }
      public init?(exactly source: some BinaryInteger) {
        guard let nanoseconds = Int(exactly: source) else { return nil }
        magnitude = nanoseconds
      }

      public static func seconds(_ s: Int) -> Self { .milliseconds(s * 1000) }
      public static func milliseconds(_ ms: Int) -> Self { .nanoseconds(ms * 1_000_000) }
      public static func nanoseconds(_ ns: Int) -> Self { Self(nanoseconds: ns) }

      public static func < (a: Self, b: Self) -> Bool { a.magnitude < b.magnitude }
      public static func + (a: Self, b: Self) -> Self { .nanoseconds(a.magnitude + b.magnitude) }
      public static func - (a: Self, b: Self) -> Self { .nanoseconds(a.magnitude - b.magnitude) }
      public static func * (a: Self, b: Self) -> Self { .nanoseconds(a.magnitude * b.magnitude) }
      public static func *= (a: inout Self, b: Self) { a = a * b }
    }
  }
}
