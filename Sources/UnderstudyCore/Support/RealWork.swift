/// Work that needs real time or a real network, even when a simulation calls for it.
package enum RealWork {
  /// Takes the thread out of its simulation, and returns the way back. The simulation product sets it.
  package static let leaveSimulation = Locked<@Sendable () -> () -> Void>({ {} })

  package static func run<Result>(_ work: () throws -> Result) rethrows -> Result {
    let goBack = leaveSimulation.value()
    defer { goBack() }
    return try work()
  }
}
