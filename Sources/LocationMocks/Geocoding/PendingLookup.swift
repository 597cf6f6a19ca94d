/// A lookup whose answer is on its way. It ends exactly once: answered or cancelled.
final class PendingLookup: Sendable {
  typealias Answer = Result<[Placemark], any Error>

  private struct State {
    var finish: (@Sendable (Answer) -> Void)?
    var event: ScheduledEvent?
  }

  private let query: GeocodingQuery
  private let context: MockContext
  private let state: Locked<State>

  init(
    _ query: GeocodingQuery, context: MockContext, finish: @escaping @Sendable (Answer) -> Void
  ) {
    self.query = query
    self.context = context
    state = Locked(State(finish: finish))
  }

  /// - Parameter isAwaited: Whether a task waits for the answer, and not a completion handler.
  func end(with answer: Answer, after delay: Duration, isAwaited: Bool) {
    // Tasks that look things up side by side get here in any order.
    context.note("\(query) asked", raceKey: isAwaited ? query.description : nil)
    let label = "answer for \(query)"
    let event =
      isAwaited
      ? context.scheduleAwaited(
        after: delay, label: label, options: .silent, order: .racing(key: query.description),
        giveUp: { $0 is CancellationError ? self.cancel() : self.end(with: .failure($0)) },
        { self.end(with: answer) })
      : context.schedule(after: delay, label: label, options: [.silent, .onMain]) {
        self.end(with: answer)
      }
    let hasEnded = state.withLock { state in
      if state.finish != nil { state.event = event }
      return state.finish == nil
    }
    if hasEnded { event.cancel() }
  }

  func end(with answer: Answer) {
    let taken = state.replace(with: State())
    taken.event?.cancel()
    guard let finish = taken.finish else { return }
    switch answer {
    case .success(let places):
      context.note("\(query) found \(Wording.count(places.count, "place"))")
    case .failure(let error): context.note("\(query) failed: \(describe(error))")
    }
    finish(answer)
  }

  func cancel() { end(with: .failure(LocationError.geocodeCanceled)) }
}
