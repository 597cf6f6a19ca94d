/// How often something is expected: a number, such as `2`, or a range, such as `1...`.
public protocol ExpectedCount: Sendable {
  /// The counts that pass, or `nil` if none does.
  var allowedCounts: ClosedRange<Int>? { get }
}

extension Int: ExpectedCount {
  /// Only this count.
  public var allowedCounts: ClosedRange<Int>? { self...self }
}

extension ClosedRange: ExpectedCount where Bound == Int {
  /// The counts in this range.
  public var allowedCounts: ClosedRange<Int>? { self }
}

extension Range: ExpectedCount where Bound == Int {
  /// The counts in this range.
  public var allowedCounts: ClosedRange<Int>? { isEmpty ? nil : lowerBound...(upperBound - 1) }
}

extension PartialRangeFrom: ExpectedCount where Bound == Int {
  /// The counts from the lower bound on.
  public var allowedCounts: ClosedRange<Int>? { lowerBound...Int.max }
}

extension PartialRangeThrough: ExpectedCount where Bound == Int {
  /// The counts from zero through the upper bound.
  public var allowedCounts: ClosedRange<Int>? { upperBound < 0 ? nil : 0...upperBound }
}

extension PartialRangeUpTo: ExpectedCount where Bound == Int {
  /// The counts from zero to below the upper bound.
  public var allowedCounts: ClosedRange<Int>? { upperBound < 1 ? nil : 0...(upperBound - 1) }
}
