/// Work that needs real time or a real network, even when a simulation calls for it.
package enum RealWork {
  /// The simulation product sets this. Without it, all work is real.
  package static let leaveSimulation = Locked<@Sendable (() -> Void) -> Void>({ $0() })

  package static func run(_ work: () -> Void) { leaveSimulation.value(work) }
}
