/// State that one kind keeps per timeline. The timeline owns it, so it must hold the timeline weakly.
package protocol TimelineParticipant: AnyObject, Sendable {
  /// Brings scheduled events up to date with changes that nothing announces.
  ///
  /// Called with no lock held, before time moves and before pending events are listed.
  func reconcile()

  /// Called when the wall clock has been set apart from elapsed time.
  func dateWasSet()
}

extension TimelineParticipant {
  package func dateWasSet() {}
}

extension Timeline {
  /// This timeline's one participant of a type, made on first use.
  package func participant<Participant: TimelineParticipant>(
    _ type: Participant.Type = Participant.self, make: () -> Participant
  ) -> Participant {
    func find(in state: inout TimelineState) -> Participant? {
      state.participants.lazy.compactMap { $0 as? Participant }.first
    }
    if let existing = state.withLock(find) { return existing }
    let made = make()
    return state.withLock { state in
      if let rival = find(in: &state) { return rival }
      state.participants.append(made)
      return made
    }
  }

  func reconcileParticipants() {
    for participant in state.withLock({ $0.participants }) { participant.reconcile() }
  }
}
