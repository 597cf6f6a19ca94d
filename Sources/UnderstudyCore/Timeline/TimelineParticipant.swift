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
