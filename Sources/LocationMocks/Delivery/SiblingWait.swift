/// Keeps a task from waiting for ever on a sibling fetcher, such as for a prompt that nobody answers.
final class SiblingWait: Sendable {
  typealias Completion = @Sendable ((any Error)?) -> Void

  private let limit = Locked<ScheduledEvent?>(nil)
  private let completion = Locked<Completion?>(nil)

  func begin(for sibling: MockLocationFetcher) {
    let event = sibling.device.context.limitWait(for: "a task awaits the fetcher") {
      [self, weak sibling] error in
      completion.replace(with: nil)?(error)
      guard let sibling else { return }
      sibling.locationFetcherDelegate?.locationFetcher(sibling, didFailWithError: error)
    }
    limit.replace(with: event)
  }

  func end() { limit.replace(with: nil)?.cancel() }

  /// Makes `handler` end the wait, and lets it get the error if the wait is given up.
  func ending(with handler: @escaping Completion) -> Completion {
    completion.replace(with: handler)
    return { [self] error in
      end()
      completion.replace(with: nil)?(error)
    }
  }
}
