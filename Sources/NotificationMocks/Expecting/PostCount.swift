import UnderstudyCore

/// How often a notification is expected: a number, such as `2`, or a range, such as `1...`.
///
/// The same types conform to this as to `ExpectedCount`, and mean the same.
public protocol PostCount: Sendable {
  /// The counts that pass, or `nil` if none does.
  var allowedPostCounts: ClosedRange<Int>? { get }
}

extension Int: PostCount {
  /// Only this count.
  public var allowedPostCounts: ClosedRange<Int>? { allowedCounts }
}

extension ClosedRange: PostCount where Bound == Int {
  /// The counts in this range.
  public var allowedPostCounts: ClosedRange<Int>? { allowedCounts }
}

extension Range: PostCount where Bound == Int {
  /// The counts in this range.
  public var allowedPostCounts: ClosedRange<Int>? { allowedCounts }
}

extension PartialRangeFrom: PostCount where Bound == Int {
  /// The counts from the lower bound on.
  public var allowedPostCounts: ClosedRange<Int>? { allowedCounts }
}

extension PartialRangeThrough: PostCount where Bound == Int {
  /// The counts from zero through the upper bound.
  public var allowedPostCounts: ClosedRange<Int>? { allowedCounts }
}

extension PartialRangeUpTo: PostCount where Bound == Int {
  /// The counts from zero to below the upper bound.
  public var allowedPostCounts: ClosedRange<Int>? { allowedCounts }
}
