/// One way in which a request departs from a pattern.
struct Difference {
  /// What the request has.
  let fact: String
  /// What the pattern asks for, where `fact` does not already say.
  let expected: String?
  /// How much it counts when stubs are ranked by nearness.
  let weight: Int

  init(_ fact: String, expected: String? = nil, weight: Int = 1) {
    self.fact = fact
    self.expected = expected
    self.weight = weight
  }

  /// The difference in words. `subject` is what holds the pattern, such as "stub".
  func text(for subject: String) -> String {
    fact + (expected.map { " The \(subject) expects \($0)." } ?? "")
  }

  /// An edit distance whose cost is bounded, since URLs can be very long.
  static func distance(_ first: String, _ second: String) -> Int {
    editDistance(String(first.prefix(64)), String(second.prefix(64)))
  }
}
