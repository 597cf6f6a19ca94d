// The user's closures may themselves be waiting for the test, so these waits also end at rest.
extension Server {
  /// A closure that runs while its own request is taken in must not wait for that.
  @TaskLocal static var isInMatchingClosure = false

  /// A wait for the `respond` closures and handlers that are running to schedule their answers.
  var answersScheduled: Wait<Void>? { closures.finished().map(limitToRest) }

  /// Returns once the requests that were already resumed have been filed, and matched or refused.
  ///
  /// - Parameter endingRaces: Whether to match those that wait for the end of the step too. That
  ///   lets timing decide their order, so it is only for a caller who needs their outcome.
  func takeInRequests(endingRaces: Bool = true) {
    #if canImport(FoundationNetworking)
      guard SessionQueueFence.pass() else { return }
    #endif
    guard !Self.isInMatchingClosure else { return }
    repeat {
      _ = intake.finished().map(limitToRest)?.block()
    } while endingRaces && context.timeline?.runRacingWork() == true
  }

  private func limitToRest(_ wait: Wait<Void>) -> Wait<Void> {
    context.waits.limit(wait, to: .zero)
  }
}
