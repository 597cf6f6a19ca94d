/// Checks a number against an expected count, and words the expectation for failure messages.
package struct CountCheck: Sendable {
  private let allowed: ClosedRange<Int>?
  /// Whether the count was written as `..<n`, which reads as "fewer than n".
  private let isOpenBelowLimit: Bool

  package init(_ count: any ExpectedCount) {
    allowed = count.allowedCounts
    isOpenBelowLimit = count is PartialRangeUpTo<Int>
  }

  /// The failure message for an expected count that is invalid or cannot fail. Report it instead of
  /// checking.
  package var misuse: String? {
    guard let allowed else {
      return "The count is an empty range. Pass a number, or a range such as 1...3."
    }
    if allowed.upperBound < 0 {
      return "The count is negative: \(allowed.upperBound). Pass zero or more."
    }
    return allowed.contains(0) && allowed.contains(.max)
      ? "The count allows any number, so this check cannot fail. Pass 1... for at least one." : nil
  }

  package func allows(_ count: Int) -> Bool { allowed?.contains(count) ?? false }

  /// Whether the check is that something never happened.
  package var allowsOnlyNone: Bool { allowed?.upperBound == 0 }

  package func wantsMore(than count: Int) -> Bool { count < allowed?.lowerBound ?? 0 }

  /// Returns `misuse`, or a message such as "Expected 2 requests for /a, but there was 1.", or nil
  /// if the number is allowed.
  package func failure(counting noun: String, _ subject: String = "", found: Int) -> String? {
    guard misuse == nil, !allows(found) else { return misuse }
    let actual = found == 0 ? "was none" : found == 1 ? "was 1" : "were \(found)"
    return "Expected \(phrase(counting: noun))\(subject), but there \(actual)."
  }

  /// "no request", "2 requests", "at least 1 request".
  private func phrase(counting noun: String) -> String {
    if isOpenBelowLimit, let allowed { return "fewer than \(Wording.count(allowed.count, noun))" }
    return allowed == 0...0 ? "no \(noun)" : phrase(unit: noun) { Wording.count($0, noun) }
  }

  /// "not to be called", "to be called twice", "to be called at least once".
  package func phrase(toBe participle: String) -> String {
    allowed == 0...0
      ? "not to be \(participle)" : "to be \(participle) \(phrase(unit: "time", Wording.times))"
  }

  private func phrase(unit: String, _ amount: (Int) -> String) -> String {
    switch (max(allowed?.lowerBound ?? 0, 0), allowed?.upperBound ?? 0) {
    case (let least, let most) where least == most: amount(least)
    case (0, let most): "at most \(amount(most))"
    case (let least, .max): "at least \(amount(least))"
    case (let least, let most): "\(least) to \(Wording.count(most, unit))"
    }
  }
}
