import Foundation

/// Runs an action once after a delay in real time, unless it is cancelled first.
final class RealTimer: Sendable {
  private let pending = Locked<(source: any DispatchSourceTimer, action: () -> Void)?>(nil)

  init(after delay: Duration, onMain: Bool = false, action: @escaping () -> Void) {
    // A private serial queue gets a thread even when the shared pools are blocked.
    let queue = onMain ? DispatchQueue.main : DispatchQueue(label: "Understudy.RealTimer")
    let source = DispatchSource.makeTimerSource(queue: queue)
    pending.replace(with: (source, action))
    source.setEventHandler { self.take()?() }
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
