// Lets a test on any thread see what a test on the main thread sees.
extension SharedDevice {
  /// Makes a change by the test's hand, and returns once the app has been told.
  func act(at site: CallSite?, _ body: (Device) -> Void) {
    change(.now, body)
    guard !MainThread.isCurrent else { return }
    let queues = access { $0.clients.map(\.queue) }
    guard queues.contains(where: \.awaitsMainThread) else { return }
    runOnMainThread(at: site) {
      for queue in queues where queue.needsMainThread { queue.run() }
    }
  }

  /// Runs many changes where the app takes its callbacks, which costs one change of thread at most.
  func runWhereCallbacksCome(at site: CallSite, _ changes: @escaping () -> Void) {
    let needsHop =
      !MainThread.isCurrent && access { $0.clients.contains(where: \.queue.needsMainThread) }
    if !needsHop || !runOnMainThread(at: site, changes) { changes() }
  }

  /// Returns false if `action` was not run.
  @discardableResult
  private func runOnMainThread(at site: CallSite?, _ action: @escaping () -> Void) -> Bool {
    // Inside a callback, the main thread might in turn wait for that callback to return.
    let isInCallback = access { $0.clients.contains(where: \.queue.isRunningHere) }
    guard !isInCallback, !hasGivenUpOnMainThread.value else { return false }
    guard case .givenUp(let timeout) = context.waits.onMainThread(action).block() else {
      return true
    }
    guard !hasGivenUpOnMainThread.replace(with: true) else { return false }
    context.fail(
      """
      The fetcher must call back on the main thread, which stayed blocked for \(timeout.limit.readable) of \
      real time.

      Drive the fetcher from the main thread, or do not block that thread.
      """, at: site)
    return false
  }
}
