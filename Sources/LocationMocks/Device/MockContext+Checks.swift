extension MockContext {
  /// The timeline's limits, or else the default ones.
  var limits: Timeline.Limits { timeline?.limits ?? Timeline.Limits() }

  /// Fails, and returns false, if the number is not a probability.
  func accepts(probability: Double, at site: CallSite) -> Bool {
    if (0...1).contains(probability) { return true }
    fail("The probability must be from 0 to 1, not \(probability).", at: site)
    return false
  }
}
