import Foundation

/// Runs an action once after a delay in real time, unless it is cancelled first.
package final class RealTimer: Sendable {
  /// All sources share this queue. Cancelling a source wakes its queue, so separate queues would
  /// start a thread for each cancelled timer.
  private static let sources = DispatchQueue(label: "Understudy.RealTimers")
  private let pending = Locked<(source: any DispatchSourceTimer, action: () -> Void)?>(nil)

  /// A private serial queue gets a thread even when the shared pools are blocked.
  package init(
    after delay: Duration, on queue: DispatchQueue = DispatchQueue(label: "Understudy.RealTimer"),
    action: @escaping () -> Void
  ) {
    let source = DispatchSource.makeTimerSource(queue: Self.sources)
    pending.replace(with: (source, action))
    source.setEventHandler { queue.async { self.take()?() } }
    source.schedule(deadline: .after(delay))
    source.resume()
  }

  func cancel() { _ = take() }

  private func take() -> (() -> Void)? {
    let taken = pending.replace(with: nil)
    taken?.source.cancel()
    return taken?.action
  }
}
