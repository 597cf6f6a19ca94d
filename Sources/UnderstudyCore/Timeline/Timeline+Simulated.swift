// What the mocks know of simulations. It stays as it is here unless that product is linked.
extension Timeline {
  package struct SimulationLink: Sendable {
    package var current: @Sendable () -> Timeline? = { nil }
    package var leave: @Sendable (() -> Void) -> Void = { $0() }
  }

  package static let simulationLink = Locked(SimulationLink())

  /// The timeline of the simulation that the caller is in.
  package static var simulated: Timeline? { simulationLink.value.current() }

  /// Runs `work` as real work, with real time and a real network.
  package static func outsideSimulation(_ work: () -> Void) { simulationLink.value.leave(work) }

  /// Whether the next event fires before the work that `event` has woken. Only an explored
  /// simulation tries that, for events of one instant, so that their tasks can race.
  func letsWorkOverlap(after event: Event) -> Bool {
    guard let choices, waits.monitor.ownsWork,
      state.withLock({ $0.queue.nextTick() == $0.tick })
    else { return false }
    let name = "the next event came before the work that it woke"
    return choices.fault(among: [name], probability: 0.5, for: event.label) != nil
  }
}
