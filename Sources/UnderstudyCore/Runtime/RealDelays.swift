/// The delays of mocks that have no timeline. A test that moves a timeline meanwhile has most
/// likely forgotten to pass it.
enum RealDelays {
  private static let pending = Locked<[ObjectIdentifier: (FailureReporter, Duration)]>([:])

  /// Runs `action` after `delay` of real time, unless the wait is cancelled first.
  static func wait(
    _ delay: Duration, of mock: FailureReporter, onMain: Bool,
    then action: @escaping @Sendable () -> Void
  ) -> Wait<Void> {
    let wait = Wait<Void>()
    let id = ObjectIdentifier(wait)
    if delay > .zero { pending.withLock { $0[id] = (mock, delay) } }
    let fire: @Sendable () -> Void = { if wait.answer(()) { action() } }
    let timer = RealTimer(after: delay) { onMain ? MainThread.enqueue(fire) : fire() }
    wait.whenEnded { _ in
      timer.cancel()
      _ = pending.withLock { $0.removeValue(forKey: id) }
    }
    return wait
  }

  /// Gives a hint for each mock of the timeline's test that has one pending.
  static func pointOut(to timeline: FailureReporter) {
    let pending = pending.value
    guard !pending.isEmpty else { return }
    // The shortest is the stub's own delay, and not the timeout beside it.
    for (mock, delay) in pending.values.sorted(by: { $0.1 < $1.1 })
    where mock.test.isSameTest(as: timeline.test) && mock.isNew("real delay") {
      mock.hint(
        """
        The \(mock.name) made at \(mock.site) has no timeline, so its delay of \(delay.readable) \
        passes in real time, and moving the timeline does not end it.

        Make the mock with timeline: timeline.
        """)
    }
  }
}
