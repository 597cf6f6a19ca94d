// The decisions that a mock leaves to exploration.
extension MockContext {
  /// Whether the mock belongs to a run of an exploration.
  package var isExplored: Bool { timeline?.choices != nil }

  /// A delay from `range`: the lower bound, unless the timeline is being explored.
  package func pick(_ range: ClosedRange<Duration>, for label: @autoclosure () -> String)
    -> Duration
  {
    timeline?.choices?.pick(range, for: label()) ?? range.lowerBound
  }

  /// Whether a fault strikes: never, unless the timeline is being explored.
  package func happens(probability: Double, _ label: @autoclosure () -> String) -> Bool {
    timeline?.choices?.fault(among: ["happened"], probability: probability, for: label()) != nil
  }
}
