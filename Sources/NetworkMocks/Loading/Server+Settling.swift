// The user's closures may themselves be waiting for the test, so these waits also end at rest.
extension Server {
  /// A closure that runs while its own request is taken in must not wait for that.
  @TaskLocal static var isInMatchingClosure = false

  /// A wait for the `respond` closures and handlers that are running to schedule their answers.
  var answersScheduled: Wait<Void>? { closures.finished().map(limitToRest) }

  /// Returns once the requests that were already resumed have been matched, or refused.
  func takeInRequests() {
    #if canImport(FoundationNetworking)
      guard SessionQueueFence.pass() else { return }
    #endif
    guard !Self.isInMatchingClosure else { return }
    context.timeline?.runRacingWork()
    _ = intake.finished().map(limitToRest)?.block()
    // A body that was still being read comes later.
    if context.timeline?.runRacingWork() == true { takeInRequests() }
  }

  private func limitToRest(_ wait: Wait<Void>) -> Wait<Void> {
    context.waits.limit(wait, to: .zero)
  }
}
