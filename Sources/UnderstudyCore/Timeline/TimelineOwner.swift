/// A simulation, as the core knows it.
///
/// It is a class of the core's, because mocks ask for it all the time, and a cast to a protocol is slow.
package final class TimelineOwner: SimulatedTest, Sendable {
  package let timeline: Timeline
  private let makeRuntime: @Sendable (FailureReporter) -> any Runtime

  /// - Parameters:
  ///   - timeline: The simulation's own timeline.
  ///   - makeRuntime: Makes the runtime for another timeline that is made inside the simulation.
  package init(
    of timeline: Timeline, makeRuntime: @escaping @Sendable (FailureReporter) -> any Runtime
  ) {
    (self.timeline, self.makeRuntime) = (timeline, makeRuntime)
  }

  /// The simulation that the caller is in.
  static var current: TimelineOwner? {
    Simulations.current.map { unsafeDowncast($0, to: TimelineOwner.self) }
  }

  package var test: TestIdentity { timeline.reporter.test }

  func makeRuntime(reporter: FailureReporter) -> any Runtime { makeRuntime(reporter) }
}
