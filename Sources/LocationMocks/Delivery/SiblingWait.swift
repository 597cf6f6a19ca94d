/// Keeps a task from waiting for ever on a sibling fetcher, such as for a prompt that nobody answers.
final class SiblingWait: Sendable {
  typealias Completion = @Sendable ((any Error)?) -> Void

  private struct Limit {
    let event: ScheduledEvent
    let label: String
    let isAwaitedByOwner: Bool
    let giveUp: @Sendable (any Error) -> Void
    let start = ContinuousClock.now
  }

  static let plainLabel = "a task awaits the fetcher"

  private let context: MockContext
  private let limit = Locked<Limit?>(nil)
  private let completion = Locked<Completion?>(nil)

  init(context: MockContext) {
    self.context = context
  }

  func begin(for sibling: MockLocationFetcher) {
    let first = makeLimit(label: Self.plainLabel, isAwaitedByOwner: context.isInOwnersTask) {
      [self, weak sibling] error in
      end()
      completion.replace(with: nil)?(error)
      guard let sibling else { return }
      sibling.locationFetcherDelegate?.locationFetcher(sibling, didFailWithError: error)
    }
    limit.replace(with: first)
  }

  /// Starts the limit over if there is news for the task, or if it now waits for something else.
  func renew(label: String, hasNews: Bool, isStream: Bool) {
    limit.withLock { limit in
      guard let old = limit else { return }
      // A route may give a million fixes in a row, and a new limit for each would be slow.
      let isDue = hasNews && old.start.duration(to: .now) > context.limits.stuck / 100
      // Another task may read a stream that the test made, and go on after the test has passed.
      let isAwaitedByOwner = old.isAwaitedByOwner && !isStream
      guard isDue || label != old.label || isAwaitedByOwner != old.isAwaitedByOwner else { return }
      limit = makeLimit(label: label, isAwaitedByOwner: isAwaitedByOwner, giveUp: old.giveUp)
      old.event.cancel()
    }
  }

  func end() { limit.replace(with: nil)?.event.cancel() }

  /// Makes `handler` end the wait, and lets it get the error if the wait is given up.
  func ending(with handler: @escaping Completion) -> Completion {
    completion.replace(with: handler)
    return { [self] error in
      end()
      completion.replace(with: nil)?(error)
    }
  }

  private func makeLimit(
    label: String, isAwaitedByOwner: Bool, giveUp: @escaping @Sendable (any Error) -> Void
  ) -> Limit {
    Limit(
      event: context.limitWait(for: label, isAwaitedByOwner: isAwaitedByOwner, giveUp: giveUp),
      label: label, isAwaitedByOwner: isAwaitedByOwner, giveUp: giveUp)
  }
}
