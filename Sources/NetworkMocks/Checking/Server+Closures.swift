import Foundation

// A closure may itself be waiting for the test, so these also return when nothing is running.
extension Server {
  private var hasRunningClosures: Bool { closures.wait(timeout: .now()) == .timedOut }

  /// Lets the `respond` closures and handlers that are running schedule their answers.
  func awaitClosures() async {
    var limit = Duration.milliseconds(5)
    while hasRunningClosures, limit < context.waitLimit {
      let (done, start) = (OneShot<Void>(), ContinuousClock.now)
      closures.notify(queue: DispatchQueue(label: "Understudy.Closures")) { done.resolve(()) }
      // Past its limit, this waits up to as long again for rest. So an earlier return means rest.
      guard case .timedOut = await done.wait(limit: limit), .now - start >= limit * 2 else {
        return
      }
      limit *= 2
    }
  }

  func waitForClosures() {
    guard hasRunningClosures else { return }
    let done = DispatchSemaphore(value: 0)
    closures.notify(queue: DispatchQueue(label: "Understudy.Closures")) { done.signal() }
    Task.detached {
      await self.awaitClosures()
      done.signal()
    }
    // The task cannot run while synchronous tests block the whole pool.
    _ = done.wait(timeout: .after(.seconds(2)))
  }
}
