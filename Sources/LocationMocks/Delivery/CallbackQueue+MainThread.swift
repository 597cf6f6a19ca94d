// Lets a test on any thread see what a test on the main thread sees.
extension [CallbackQueue] {
  /// Runs the callbacks, and returns once those that need the main thread have run there.
  func run(for context: MockContext, at site: CallSite? = nil) {
    for queue in self { queue.run() }
    guard !MainThread.isCurrent, contains(where: \.awaitsMainThread) else { return }
    runOnMainThread(for: context, at: site) {
      for queue in self where queue.needsMainThread { queue.run() }
    }
  }

  /// Runs `action` where the callbacks come, which costs one change of thread at most.
  func runBesideCallbacks(
    for context: MockContext, at site: CallSite, _ action: @escaping () -> Void
  ) {
    let needsHop = !MainThread.isCurrent && contains(where: \.needsMainThread)
    if !needsHop || !runOnMainThread(for: context, at: site, action) { action() }
  }

  /// Returns false if `action` was not run.
  @discardableResult
  private func runOnMainThread(
    for context: MockContext, at site: CallSite?, _ action: @escaping () -> Void
  ) -> Bool {
    guard allSatisfy(\.mayAwaitMainThread) else { return false }
    guard case .givenUp(let timeout) = context.runtime.onMainThread(action).block() else {
      return true
    }
    for queue in self { queue.giveUpOnMainThread() }
    let mock = first?.mockName ?? "mock"
    context.fail(
      """
      The \(mock) must call back on the main thread, which stayed blocked for \
      \(timeout.limit.readable) of real time.

      Drive the \(mock) from the main thread, or do not block that thread.
      """, at: site, cause: "main thread blocked")
    return false
  }
}
