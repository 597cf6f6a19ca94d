import Foundation

extension Simulation {
  /// The device that a simulated app runs on. It keeps its date from one launch to the next.
  public final class Device: Sendable {
    private let lastDate = Locked(Timeline.defaultStart)

    /// Makes a device on which the app has never run.
    public init() {}

    var date: Date {
      get { lastDate.value }
      set { lastDate.replace(with: newValue) }
    }
  }
}
