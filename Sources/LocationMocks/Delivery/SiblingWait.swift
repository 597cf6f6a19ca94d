/// Keeps a task from waiting for ever on a sibling fetcher, such as for a prompt that nobody answers.
final class SiblingWait: Sendable {
  typealias Completion = @Sendable ((any Error)?) -> Void

  private struct Pending {
    let event: ScheduledEvent
    let label: String
    let giveUp: @Sendable (any Error) -> Void
  }

  static let plainLabel = "a task awaits the fetcher"

  private let context: MockContext
  private let pending = Locked<Pending?>(nil)
  private let completion = Locked<Completion?>(nil)

  init(context: MockContext) {
    self.context = context
  }

  func begin(for sibling: MockLocationFetcher) {
    let first = makePending(label: Self.plainLabel) { [self, weak sibling] error in
      end()
      completion.replace(with: nil)?(error)
      guard let sibling else { return }
      sibling.locationFetcherDelegate?.locationFetcher(sibling, didFailWithError: error)
    }
    pending.replace(with: first)
  }

  /// Says what the task now waits for.
  func relabel(_ label: String) {
    pending.withLock { pending in
      guard let old = pending, label != old.label else { return }
      pending = makePending(label: label, giveUp: old.giveUp)
      old.event.cancel()
    }
  }

  func end() { pending.replace(with: nil)?.event.cancel() }

  /// Makes `handler` end the wait, and lets it get the error if the wait is given up.
  func ending(with handler: @escaping Completion) -> Completion {
    completion.replace(with: handler)
    return { [self] error in
      end()
      completion.replace(with: nil)?(error)
    }
  }

  private func makePending(label: String, giveUp: @escaping @Sendable (any Error) -> Void)
    -> Pending
  {
    let event = context.scheduleAwaited(after: .never, label: label, giveUp: giveUp) {}
    return Pending(event: event, label: label, giveUp: giveUp)
  }
}
