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
    timeline?.choices?.happens(probability: probability, label()) ?? false
  }

  /// The index of the fault that strikes, if one does. It counts as a single departure.
  package func fault(
    among names: [String], probability: Double, for label: @autoclosure () -> String
  ) -> Int? {
    timeline?.choices?.fault(among: names, probability: probability, for: label())
  }
}
