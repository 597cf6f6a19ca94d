import Foundation

/// Pings on a dispatch timer, and gives up when no answer has come for a while.
///
/// Sendable because only the main thread uses its variables.
public final class Heartbeat: @unchecked Sendable {
  public var onLost: () -> Void = {}
  public private(set) var pings = 0

  private let source = DispatchSource.makeTimerSource(queue: .main)
  private var deadline: Timer?

  public init() {
    source.schedule(deadline: .now() + 30, repeating: 30)
    source.setEventHandler { [weak self] in self?.pings += 1 }
    source.resume()
    didAnswer()
  }

  public func didAnswer() {
    deadline?.invalidate()
    deadline = Timer.scheduledTimer(withTimeInterval: 100, repeats: false) { [weak self] _ in
      self?.stop()
      self?.onLost()
    }
  }

  public func stop() {
    source.cancel()
    deadline?.invalidate()
  }
}
