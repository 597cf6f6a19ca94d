/// Counts a stub's uses against what `times(_:)` and `then()` have allowed.
package struct UseCounter: Sendable {
  package private(set) var uses = 0
  /// For each earlier answer of a sequence, the number of the last use that gets it.
  private var earlierEnds: [Int] = []
  /// How many uses get the current answer. Nil means all that remain.
  private var times: Int?

  package init() {}

  /// How many uses the answers before the current one take.
  package var earlierUses: Int { earlierEnds.last ?? 0 }
  package var limit: Int? { times.map { earlierUses + $0 } }
  package var isUsedUp: Bool { limit.map { uses >= $0 } ?? false }

  /// Limits the uses of the current answer. Returns a failure message if `count` is not positive.
  ///
  /// `check` is the method that the message recommends for expecting no call at all.
  package mutating func setTimes(_ count: Int, orCheckWith check: String) -> String? {
    guard count > 0 else {
      return "A stub cannot answer \(count) times. Pass 1 or more, or check with \(check)."
    }
    // No test makes more calls than this, and the sum of a sequence cannot overflow.
    times = min(count, 1 << 24)
    return nil
  }

  /// Begins the next answer of a sequence. The previous one is given once, unless it had a count.
  package mutating func beginNextAnswer() {
    earlierEnds.append(earlierUses + (times ?? 1))
    times = nil
  }

  /// Counts a use. Returns the index of the earlier answer that it gets, or nil for the current one.
  @discardableResult
  package mutating func use() -> Int? {
    uses += 1
    return earlierEnds.firstIndex { uses <= $0 }
  }
}
