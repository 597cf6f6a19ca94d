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

  func end(with answer: Answer, after delay: Duration, options: EventOptions, raceKey: String?) {
    context.note("\(query) asked", raceKey: raceKey)
    let event = context.schedule(
      after: delay, label: "answer for \(query)", options: options.union(.silent), raceKey: raceKey
    ) { [self] in
      guard let error = context.reasonToGiveUp else { return end(with: answer) }
      if error is CancellationError { cancel() } else { end(with: .failure(error)) }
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
