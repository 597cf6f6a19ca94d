/// How often a notification is expected: a number, such as `2`, or a range, such as `1...`.
public protocol PostCount: Sendable {
  /// The counts that pass, or `nil` if none does.
  var allowedPostCounts: ClosedRange<Int>? { get }
}

extension Int: PostCount {
  /// Only this count.
  public var allowedPostCounts: ClosedRange<Int>? { self...self }
}

extension ClosedRange: PostCount where Bound == Int {
  /// The counts in this range.
  public var allowedPostCounts: ClosedRange<Int>? { self }
}

extension Range: PostCount where Bound == Int {
  /// The counts in this range.
  public var allowedPostCounts: ClosedRange<Int>? { isEmpty ? nil : lowerBound...(upperBound - 1) }
}

extension PartialRangeFrom: PostCount where Bound == Int {
  /// The counts from the lower bound on.
  public var allowedPostCounts: ClosedRange<Int>? { lowerBound...Int.max }
}

extension PartialRangeThrough: PostCount where Bound == Int {
  /// The counts from zero through the upper bound.
  public var allowedPostCounts: ClosedRange<Int>? { upperBound < 0 ? nil : 0...upperBound }
}

extension PartialRangeUpTo: PostCount where Bound == Int {
  /// The counts from zero to below the upper bound.
  public var allowedPostCounts: ClosedRange<Int>? { upperBound < 1 ? nil : 0...(upperBound - 1) }
}
