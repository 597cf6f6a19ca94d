import Foundation

// A closure may itself be waiting for the test, so these also return when nothing is running.
extension Server {
  private var hasRunningClosures: Bool { closures.wait(timeout: .now()) == .timedOut }

  /// Lets the `respond` closures and handlers that are running schedule their answers.
  func awaitClosures() async {
    guard hasRunningClosures else { return }
    let done = OneShot<Void>()
    closures.notify(queue: DispatchQueue(label: "Understudy.Closures")) { done.resolve(()) }
    let rest = Task.detached { [context] in
      await context.awaitRest()
      done.resolve(())
    }
    _ = await done.wait(limit: nil)
    rest.cancel()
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
