import Foundation

/// Keeps a task from waiting for ever on a sibling fetcher, such as for a prompt that nobody answers.
final class SiblingWait: Sendable {
  typealias Completion = @Sendable ((any Error)?) -> Void

  private struct Limit {
    let event: ScheduledEvent
    let label: String
    let giveUp: @Sendable (any Error) -> Void
    let start = ContinuousClock.now
  }

  static let plainLabel = "a task awaits the fetcher"

  private let context: MockContext
  private let waitingTask = currentTaskID
  private let limit = Locked<Limit?>(nil)
  private let completion = Locked<Completion?>(nil)

  init(context: MockContext) {
    self.context = context
  }

  func begin(for sibling: MockLocationFetcher) {
    let first = makeLimit(label: Self.plainLabel) { [self, weak sibling] error in
      end()
      completion.replace(with: nil)?(error)
      guard let sibling else { return }
      sibling.locationFetcherDelegate?.locationFetcher(sibling, didFailWithError: error)
    }
    limit.replace(with: first)
  }

  /// Starts the limit over if there is news for the task, or if it now waits for something else.
  func renew(label: String, hasNews: Bool) {
    limit.withLock { limit in
      guard let old = limit else { return }
      // A route may give a million fixes in a row, and a new limit for each would be slow.
      let isDue = hasNews && old.start.duration(to: .now) > context.limits.stuck / 100
      guard isDue || label != old.label else { return }
      limit = makeLimit(label: label, giveUp: old.giveUp)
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

  private func makeLimit(label: String, giveUp: @escaping @Sendable (any Error) -> Void) -> Limit {
    let event = Locked(ScheduledEvent.refused)
    let schedule: @Sendable () -> Void = { [context] in
      event.replace(with: context.limitWait(for: label, giveUp: giveUp))
    }
    if let task = currentTaskID, task != waitingTask {
      // A limit set from the test's task says that the test itself waits. A stream that another
      // task still reads after the test has passed would then fail it.
      let done = DispatchSemaphore(value: 0)
      Thread.detachNewThread {
        schedule()
        done.signal()
      }
      done.wait()
    } else {
      schedule()
    }
    return Limit(event: event.value, label: label, giveUp: giveUp)
  }
}
