/// A lookup whose answer is on its way. It ends exactly once: answered, cancelled or given up.
final class PendingLookup: Sendable {
  typealias Answer = Result<[Placemark], any Error>

  /// What the geocoder has decided about a lookup.
  struct Plan {
    var answer: Answer
    var delay = Duration.zero
    var hold: AnswerHold?
  }

  private let query: GeocodingQuery
  private let context: MockContext
  /// Whether a task waits for the answer, and not a completion handler.
  private let isAwaited: Bool
  private let ending = Wait<Answer>()

  init(_ query: GeocodingQuery, context: MockContext, isAwaited: Bool) {
    self.query = query
    self.context = context
    self.isAwaited = isAwaited
    whenEnded { answer in
      switch answer {
      case .success(let places):
        context.note("\(query) found \(Wording.count(places.count, "place"))")
      case .failure(let error): context.note("\(query) failed: \(describe(error))")
      }
    }
  }

  /// Calls `observer` on the thread that ends the lookup.
  func whenEnded(_ observer: @escaping @Sendable (Answer) -> Void) {
    ending.whenEnded { if case .answered(let answer) = $0 { observer(answer) } }
  }

  /// Waits for the answer. Cancelling the task cancels the lookup.
  func placemarks() async throws -> [Placemark] {
    try await withTaskCancellationHandler {
      try await ending.outcomeEvenIfCancelled().get().get()
    } onCancel: {
      cancel()
    }
  }

  /// Takes the lookup through its delay and its hold to its answer.
  ///
  /// Returns false if neither keeps it. The caller then ends it, now or from its queue.
  func defers(_ plan: Plan) -> Bool {
    if plan.delay > .zero || plan.hold != nil {
      // Tasks that look things up side by side get here in any order.
      context.note("\(query) asked", raceKey: isAwaited ? query.description : nil)
    }
    guard plan.delay > .zero else { return isHeld(by: plan) }
    schedule(after: plan.delay, label: "answer for \(query)") {
      if !self.isHeld(by: plan) { self.end(with: plan.answer) }
    }
    return true
  }

  func end(with answer: Answer) { ending.answer(answer) }

  func cancel() { end(with: .failure(LocationError.geocodeCanceled)) }

  private func isHeld(by plan: Plan) -> Bool {
    let isHeld = plan.hold?.keeps { [answer = plan.answer] in self.end(with: answer) } == true
    if isHeld, isAwaited {
      schedule(after: .never, label: "the answer for \(query) is held: call release()") {}
    }
    return isHeld
  }

  private func schedule(
    after delay: Duration, label: String, _ action: @escaping @Sendable () -> Void
  ) {
    let event =
      isAwaited
      ? context.scheduleAwaited(
        after: delay, label: label, options: .silent, order: .racing(key: query.description),
        giveUp: { $0 is CancellationError ? self.cancel() : self.end(with: .failure($0)) }, action)
      : context.schedule(after: delay, label: label, options: [.silent, .onMain], action)
    ending.whenEnded { _ in event.cancel() }
  }
}
