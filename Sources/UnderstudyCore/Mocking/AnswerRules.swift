/// The rules that apply between a call and a stub's answer: an injected fault, a delay and a hold,
/// in that order.
package struct AnswerRules<Fault: Sendable>: Sendable {
  /// A rule as the test states it.
  package enum Rule: Sendable {
    case delay(ClosedRange<Duration>)
    case mayFail(probability: Double, with: [Fault])
    case hold(AnswerHold?)

    /// Fails the test, and returns false, if no mock could follow the rule.
    package func isAccepted(by context: MockContext, at site: CallSite) -> Bool {
      switch self {
      case .delay(let range): return context.accepts(range, as: "delay", at: site)
      case .mayFail(_, let faults) where faults.isEmpty:
        context.fail(
          "The list of failures is empty. Name at least one, or leave the list out.", at: site)
        return false
      case .mayFail(let probability, _): return context.accepts(probability: probability, at: site)
      case .hold: return true
      }
    }
  }

  package private(set) var delay: ClosedRange<Duration>?
  package private(set) var hold: AnswerHold?
  private var probability = 0.0
  private var faults: [Fault] = []

  package init() {}

  package mutating func set(_ rule: Rule) {
    switch rule {
    case .delay(let range): delay = range
    case .mayFail(let probability, let faults):
      (self.probability, self.faults) = (probability, faults)
    case .hold(let hold): self.hold = hold
    }
  }

  /// The delay of one answer: the lower bound, unless the timeline is being explored.
  package func drawDelay(
    in context: MockContext, for subject: @autoclosure () -> String,
    otherwise fallback: ClosedRange<Duration> = .zero ... .zero
  ) -> Duration {
    context.pick(delay ?? fallback, for: "delay of \(subject())")
  }

  /// The fault to inject in place of one answer. There is none unless the timeline is being
  /// explored.
  package func drawFault(
    in context: MockContext, label: @autoclosure () -> String, naming name: (Fault) -> String
  ) -> Fault? {
    guard !faults.isEmpty, let choices = context.choices else { return nil }
    return choices.fault(among: faults.map(name), probability: probability, for: label())
      .map { faults[$0] }
  }
}
