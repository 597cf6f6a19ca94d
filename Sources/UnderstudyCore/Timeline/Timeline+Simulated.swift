// What the mocks know of simulations. It stays as it is here unless that product is linked.
extension Timeline {
  package static let findSimulated = Locked<@Sendable () -> Timeline?>({ nil })

  /// The timeline of the simulation that the caller is in.
  package static var simulated: Timeline? { findSimulated.value() }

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
